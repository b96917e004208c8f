#pragma once

// The energy in the whole calorimeter, which measures how central a collision of nuclei is. It costs the same in any
// event, so it is known even for those that are too busy to reconstruct.

#include "device/ecal/ecal_counts.hpp"
#include "stream/algorithm.hpp"

namespace blau {

/// In MeV.
struct EcalSum {
  float energy;
  /// The transverse energy, as seen from the origin.
  float et;
};

BLAU_DEVICE EcalSum operator+(const EcalSum& a, const EcalSum& b) { return {a.energy + b.energy, a.et + b.et}; }

/// One row, or none in an event without ECAL data.
struct EcalSums : Table<EcalSum> {
  static constexpr TableInfo info{.name = "ecal_sums", .typical_rows = 1, .max_rows = 1};
};

struct SumEcal : Algorithm {
  static constexpr const char* name = "sum_ecal";
  static constexpr const char* purpose = "Adds up the energy in the calorimeter's cells, however busy the event is";
  static constexpr uint32_t threads = 32;
  static constexpr bool sees_stopped_events = true;
  static constexpr bool is_idle_without_input = true;

  Input<EcalCounts> counts;
  Condition<EcalGeometry> geometry;
  Output<EcalSums> sums;

  Parameter<int32_t> min_cell_count{
      "min_cell_count", 11, "", "a cell with a lower ADC count is taken for noise", 1, 4096};

  BLAU_DEVICE EcalSum of_cell(uint32_t cell, int32_t count) const {
    const EcalCentre centre = geometry->centres[cell];
    const float measured = geometry->energy(cell, count), energy = count < min_cell_count ? 0 : measured;
    const float squared_radius = fma(centre.x, centre.x, square(centre.y));
    const float squared_sine = squared_radius * fast_reciprocal(squared_radius + square(geometry->shower_maximum.z0));
    return {energy, energy * sqrt(squared_sine)};
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto cells = counts.of(group);
    if (cells.size() == 0) return;
    const auto row = sums.claim(group, 1);
    if (!row) return;
    group.for_each(Tiles<threads>{}, 1, [&](auto& tile, uint32_t /*item*/) {
      const auto deposit = [&](uint32_t cell) { return of_cell(cell, cells[cell]); };
      const EcalSum sum = tile.sum(cells.size(), InLanes{deposit});
      tile.once([&] { row.set(0, sum); });
    });
  }
};

}  // namespace blau
