#include "host/output/output_streams.hpp"

#include "host/event/bank_tables.hpp"
#include "host/event/packet_events.hpp"
#include "host/output/kept_record.hpp"

namespace blau {
namespace {

/// The events that one stream takes.
struct Taken {
  std::vector<uint32_t> places;
  std::vector<const EventReport*> reports;
};

std::vector<Taken> route(uint32_t first, std::span<const ReportedEvent> kept, const CompiledMenu& menu,
                         std::span<const OutputStream> streams) {
  std::vector<Taken> taken(streams.size());
  for (const ReportedEvent& event : kept) {
    const uint32_t bits = routing_bits_of(menu, event.report);
    bool is_taken = false;
    for (size_t index = 0; index < streams.size(); ++index) {
      const bool is_last_chance = !is_taken && index + 1 == streams.size();
      if (!streams[index].takes_all && (bits & streams[index].routing_bits) == 0 && !is_last_chance) continue;
      is_taken = true;
      taken[index].places.push_back(event.index - first);
      taken[index].reports.push_back(&event.report);
    }
  }
  return taken;
}

std::bitset<256> types_copied_to(const OutputStream& stream) {
  std::bitset<256> types;
  for (size_t number = 0; number < types.size(); ++number) {
    const auto type = static_cast<BankType>(number);
    types[number] = identifies_event(type) || (stream.bank_types[number] && !is_from_trigger(type));
  }
  return types;
}

/// The record says what it lacks, so that a replay does not take that for what the trigger saw.
TriggerBanks trigger_banks(const PacketEvents::Event& event, const EventReport& report, const CompiledMenu& menu) {
  std::vector<BankType> left_out = event.left_out;
  std::erase_if(left_out, [](BankType type) { return !is_from_detector(type); });
  return {menu, report, left_out};
}

Records records_of(const PacketEvents& events, std::span<const EventReport* const> reports, const CompiledMenu& menu) {
  std::vector<TriggerBanks> added;
  std::vector<size_t> bounds{0};
  for (size_t index = 0; index < reports.size(); ++index) {
    added.push_back(trigger_banks(events[index], *reports[index], menu));
    bounds.push_back(bounds.back() + record_bytes(events[index].stored_bytes, added.back().banks()));
  }

  Records records{.events = reports.size(), .storage = std::make_unique_for_overwrite<std::byte[]>(bounds.back())};
  records.bytes = {records.storage.get(), bounds.back()};
  std::vector<std::byte*> starts;
  for (size_t index = 0; index < reports.size(); ++index)
    starts.push_back(&records.bytes[bounds[index] + sizeof(MdfHeader)]);
  // The trigger's banks are longer than what this overruns, and are written after it.
  events.copy_to(starts);
  for (size_t index = 0; index < reports.size(); ++index) {
    complete_record(records.bytes.subspan(bounds[index], bounds[index + 1] - bounds[index]), events[index].stored_bytes,
                    added[index].banks(), added[index].label_for(events[index].identity));
  }
  add_checksums(records.bytes);
  return records;
}

}  // namespace

std::vector<Records> make_records(const Packet& slice, uint32_t first, std::span<const ReportedEvent> kept,
                                  const CompiledMenu& menu, std::span<const OutputStream> streams) {
  const std::vector<Taken> taken = route(first, kept, menu, streams);
  std::vector<Records> records;
  for (size_t index = 0; index < streams.size(); ++index) {
    const PacketEvents events(slice, taken[index].places, types_copied_to(streams[index]));
    records.push_back(records_of(events, taken[index].reports, menu));
  }
  return records;
}

}  // namespace blau
