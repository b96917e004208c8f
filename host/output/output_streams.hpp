#pragma once

// Which kept events go where, and with which of their banks.

#include <bitset>

#include "host/event/raw_event.hpp"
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
  std::vector<std::byte> bytes;
  uint64_t events = 0;
};

/// Appends an event's record, without its checksum, for each stream that takes it. So that no kept event is lost, the
/// last stream gets those that no other takes.
void route_event(const RawEvent& event, const EventReport& report, const CompiledMenu& menu,
                 std::span<const OutputStream> streams, std::span<Records> records);

}  // namespace blau
