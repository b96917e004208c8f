#pragma once

// Joins the events of several requests into one packet (MEP) of Run 3, so that they fill a batch together.

#include "bytes.hpp"

namespace blau::offload {

/// What all the fragments of one read-out board share.
struct SourceLabel {
  uint16_t id;
  /// Each fragment is padded to a multiple of two to this power.
  uint8_t alignment_bits;
  uint8_t version;

  bool operator==(const SourceLabel&) const = default;
};

/// Only events with the same layout share a packet. So each record keeps the order of its banks, and what the trigger
/// finds when it checks the first event against its geometry holds for the other requests too.
struct Layout {
  /// The hash that Blau's simulation puts in an event, or 0.
  uint64_t geometry = 0;
  std::vector<SourceLabel> sources;

  bool operator==(const Layout&) const = default;
};

/// A request that has been checked. Only its fragments are still in the client's memory, and any bytes will do there.
struct Part {
  Layout layout;
  size_t events = 0;
  /// For each source.
  std::vector<Bytes> fragments;
  /// For each event, in one source after another.
  std::vector<uint8_t> types;
  std::vector<uint16_t> sizes;
  /// What it adds to a packet.
  size_t bytes = 0;

  bool can_join(const Part& other) const { return layout == other.layout; }
};

inline constexpr size_t max_sources = 4096;
/// A packet has at most this much more than its parts' bytes.
constexpr size_t packet_overhead_bytes(size_t sources = max_sources) { return 16 + 40 * sources; }

/// Of a packet, or of one plain MDF record. Throws the cause if its sizes do not add up.
Part read_part(Bytes request);

/// Or else a record.
bool is_packet(Bytes bytes);
/// The size of the packet or record that the bytes start with, as its header gives it.
size_t stated_bytes(Bytes bytes);

/// The parts have one layout, and fit. Gives the start of `room` that the packet fills.
Bytes merge_parts(std::span<const Part* const> parts, std::span<std::byte> room);

}  // namespace blau::offload
