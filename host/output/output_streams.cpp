#include "host/output/output_streams.hpp"

#include "host/output/kept_record.hpp"

namespace blau {
namespace {

RawEvent with_banks_of(const OutputStream& stream, RawEvent event) {
  std::erase_if(event.banks, [&](const RawBank& bank) {
    const bool is_identity = bank.type == BankType::odin || bank.type == BankType::simulation;
    return !is_identity && !stream.bank_types[static_cast<uint8_t>(bank.type)];
  });
  return event;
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
      append_kept_record(records[index].bytes, with_banks_of(stream, event), menu, report);
    }
  }
}

}  // namespace blau
