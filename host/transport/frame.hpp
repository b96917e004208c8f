#pragma once

// What goes with a packet from a producer to a node, and what comes back. docs/node.md has the protocol.

#include <cstdint>

namespace blau {

inline constexpr uint32_t transport_version = 1;

struct Frame {
  /// "BPKT", and "BWRP" for the entry of a ring that says to go on at its start.
  static constexpr uint32_t packet_magic = 0x544B5042, wrap_magic = 0x50525742;

  uint32_t magic = packet_magic, version = transport_version;
  /// Chosen at random by each producer.
  uint64_t producer = 0;
  /// It rises with each packet of a producer, from 1. A packet that is sent again keeps it.
  uint64_t number = 0;
  /// Of the packet that follows.
  uint64_t bytes = 0;

  bool is_of_packet() const { return magic == packet_magic && version == transport_version; }
};

struct Receipt {
  /// "BACK".
  static constexpr uint32_t receipt_magic = 0x4B434142;

  uint32_t magic = receipt_magic;
  /// 1 if the packet was refused, and 0 if its kept events are safe.
  uint32_t is_refused = 0;
  uint64_t number = 0;
};

}  // namespace blau
