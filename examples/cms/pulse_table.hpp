#pragma once

// Pulses on the host: from a table to the engine's events.

#include "ecal_constants.hpp"
#include "program/csv_table.hpp"
#include "stream/batch.hpp"

namespace blau::cms {

inline constexpr std::array<const char*, part_count> part_names{"barrel", "endcap"};

struct CrystalName {
  int64_t detector_id = 0;
  Part part = barrel;

  auto operator<=>(const CrystalName&) const = default;
};

struct PulseTable {
  int samples = sample_count;
  bool holds_signals = false;
  /// Each one once. A record begins with an index into these.
  std::vector<CrystalName> crystals;
  /// The records of ecal_pulse.hpp, in the order of the rows.
  std::vector<EventWords> events;
  size_t rows = 0;

  bool is_upgrade() const { return samples == upgrade_sample_count; }

  /// Each sample is the bits of a signal, or a digitised_sample.
  void add(uint32_t crystal, std::span<const uint32_t> sample_bits);
};

uint32_t digitised_sample(uint32_t counts, uint32_t gain_code);

PulseTable read_pulses(const std::string& path);

/// These refuse the first row that will not do.
std::vector<Part> parts_in(const CsvTable& table);
std::vector<int64_t> detector_ids_in(const CsvTable& table);

}  // namespace blau::cms
