#pragma once

// Which kept events go where, and with which of their banks.

#include <bitset>

#include "host/event/packet.hpp"
#include "host/output/report_banks.hpp"

namespace blau {

struct OutputStream {
  std::string name;
  /// It takes the events that have any of these bits.
  uint32_t routing_bits = 0;
  bool takes_all = false;
  /// The reports are always written, and so are the banks that say which event it is.
  std::bitset<256> bank_types = std::bitset<256>().set();
};

/// Whole MDF records, back to back.
struct Records {
  std::span<std::byte> bytes;
  uint64_t events = 0;
  /// Owns the bytes. A vector would clear them first, which takes as long as to write them.
  std::unique_ptr<std::byte[]> storage;
};

struct ReportedEvent {
  /// Its place in the packet.
  uint32_t index;
  EventReport report;
};

/// Each stream's records of these events, in their order. The slice starts at the place `first` of their packet. So
/// that no kept event is lost, the last stream gets those that no other takes.
std::vector<Records> make_records(const Packet& slice, uint32_t first, std::span<const ReportedEvent> kept,
                                  const CompiledMenu& menu, std::span<const OutputStream> streams);

}  // namespace blau
