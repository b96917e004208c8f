#include "host/event/tae_record.hpp"

#include "host/event/mdf_record.hpp"

namespace blau {

void append_tae_record(std::vector<std::byte>& records, std::span<const RawEvent> crossings) {
  const size_t central = crossings.size() / 2;
  std::vector<TaePlace> places;
  std::vector<RawBank> banks(1);
  TaePlace place{.crossing = -static_cast<int32_t>(central)};
  for (const RawEvent& event : crossings) {
    for (const RawBank& bank : event.banks) place.size += stored_bank_bytes(bank.payload.size());
    banks.insert(banks.end(), event.banks.begin(), event.banks.end());
    places.push_back(place);
    place = {.crossing = place.crossing + 1, .offset = place.offset + place.size};
  }
  banks.front() = {BankType::tae_header, tae_header_version, 0, std::as_bytes(std::span(places))};
  append_mdf_record(records, banks, label_of(crossings[central]));
}

}  // namespace blau
