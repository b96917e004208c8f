#pragma once

// Finds the factors on the gains that put the pi0 peak at its known mass: first one for each region, and then one for
// each cell with enough photons. A cell answers for the photons that it seeds. Their masses also depend on its
// neighbours and on the other photons' cells, so all move together, step by step, until they settle.

#include "main/calibrate/pion_candidates.hpp"

namespace blau {

/// The regions are the calorimeter's areas.
inline constexpr std::array<const char*, EcalGeometry::area_count> region_names{"outer", "middle", "inner"};

inline uint32_t region_of(uint32_t cell) {
  return cell < EcalGeometry::area(1).first_cell ? 0 : (cell < EcalGeometry::area(2).first_cell ? 1 : 2);
}

/// The logarithm of a factor on a gain. Its error, which is relative, includes that of the method.
struct GainShift {
  double value = 0, error = 0;
};

struct GainFit {
  /// No cell that is known less well is fitted.
  static constexpr double largest_cell_error = 0.05;

  std::array<GainShift, EcalGeometry::area_count> regions;
  /// Nothing for a cell without enough photons, without a peak, or that did not settle.
  std::vector<std::optional<GainShift>> cells = std::vector<std::optional<GainShift>>(EcalGeometry::cell_count);
  uint32_t iterations = 0;
};

/// Throws Error if a region has too few photons or no peak, if the gains do not settle, or if the observer stops it.
GainFit fit_gains(const EcalGeometry& geometry, const PionSample& sample, Observer& observer);

}  // namespace blau
