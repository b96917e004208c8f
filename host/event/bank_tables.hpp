#pragma once

// Which banks go into which of the raw tables of device/event/raw_banks.hpp.

#include <algorithm>

#include "device/event/raw_banks.hpp"
#include "host/event/raw_event.hpp"
#include "host/event/sources.hpp"

namespace blau {

/// The raw tables that list banks.
enum BankTable : uint8_t { odin_table, clusters_table, pixels_table, ut_table, scifi_table, muon_table, ecal_table };
inline constexpr size_t bank_tables = ecal_table + 1, no_table = bank_tables;

inline constexpr std::array<std::string_view, bank_tables> bank_table_names{
    RawOdin::info.name,  RawVeloClusters::info.name, RawVeloPixels::info.name, RawUt::info.name,
    RawSciFi::info.name, RawMuon::info.name,         RawEcal::info.name};

/// Or no_table. The HCAL's banks have the ECAL's type, and must be left out.
size_t table_of(BankType type);

inline bool is_of_hcal(BankType type, uint16_t source) {
  return type == BankType::calorimeter && system_of(source) != System::ecal;
}

/// The read-out sends such a bank in place of a source's data, and no table takes it.
bool is_error(BankType type);

/// Whether a real event would have it when it reaches the trigger.
inline bool is_from_detector(BankType type) {
  return !is_from_trigger(type) && !is_truth(type) && type != BankType::simulation;
}

/// The top twelve bits of BankEntry::place_type_version.
inline uint32_t entry_kind(BankType type, uint32_t version) {
  return (static_cast<uint32_t>(type) | std::min(version, 15U) << 8) << BankList::place_bits;
}

}  // namespace blau
