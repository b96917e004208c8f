#include "host/output/output_streams.hpp"

#include "host/event/bank_index.hpp"
#include "host/output/kept_record.hpp"

namespace blau {
namespace {

/// The record says what it lacks, so that a replay does not take that for what the trigger saw.
void append_with_banks_of(const OutputStream& stream, std::vector<std::byte>& records, RawEvent event,
                          const CompiledMenu& menu, const EventReport& report) {
  std::vector<BankType> left_out;
  std::erase_if(event.banks, [&](const RawBank& bank) {
    if (identifies_event(bank.type) || stream.bank_types[static_cast<uint8_t>(bank.type)]) return false;
    if (is_from_detector(bank.type) && std::ranges::find(left_out, bank.type) == left_out.end()) {
      left_out.push_back(bank.type);
    }
    return true;
  });
  append_kept_record(records, event, menu, report, left_out);
}

}  // namespace

void route_event(const RawEvent& event, const EventReport& report, const CompiledMenu& menu,
                 std::span<const OutputStream> streams, std::span<Records> records) {
  const uint32_t bits = routing_bits_of(menu, report);
  bool is_taken = false;
  for (size_t index = 0; index < streams.size(); ++index) {
    const OutputStream& stream = streams[index];
    const bool is_last_chance = !is_taken && index + 1 == streams.size();
    if (!stream.takes_all && (bits & stream.routing_bits) == 0 && !is_last_chance) continue;
    is_taken = true;
    ++records[index].events;
    if (stream.bank_types.all()) {
      append_kept_record(records[index].bytes, event, menu, report);
    } else {
      append_with_banks_of(stream, records[index].bytes, unabridged(event), menu, report);
    }
  }
}

}  // namespace blau
