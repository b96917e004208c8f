#pragma once

#include "device/ecal/ecal_geometry.hpp"
#include "stream/table.hpp"

namespace blau {

/// The ADC count of every cell, in order of cell. Empty for an event without ECAL banks, and for a
/// geometry without an ECAL.
struct EcalCounts : Table<int16_t> {
  /// For a cell whose bank is missing or damaged, or whose fibre is off. That is not the same as a count of zero.
  static constexpr int16_t no_value = -32768;
  static constexpr TableInfo info{
      .name = "ecal_counts", .typical_rows = EcalGeometry::cell_count, .max_rows = EcalGeometry::cell_count};
};

}  // namespace blau
