#pragma once

// Decides which of the fitted gains to take, and says so.

#include "checker/mass_peak.hpp"
#include "main/calibrate/gain_fit.hpp"

namespace blau {

class Calibration {
public:
  /// A cell whose error is larger than `max_cell_error` goes with its region. Throws Error as fit_gains does, and if
  /// the new gains give a region no peak.
  Calibration(const EcalGeometry& geometry, const PionSample& sample, double max_cell_error, Observer& observer);

  /// What each cell's gain is to be multiplied by. It is exactly 1 where no change is significant.
  const std::vector<double>& factors() const { return factors_; }

  std::string text() const;
  std::string json() const;

private:
  using Peaks = std::array<std::optional<MassPeak::Fit>, EcalGeometry::area_count>;

  /// With the factors as they are now.
  Peaks find_peaks(const EcalGeometry& geometry, const PionSample& sample) const;

  bool is_calibrated(uint32_t cell) const { return fit_.cells[cell] && fit_.cells[cell]->error <= max_cell_error_; }
  uint32_t calibrated_cells(uint32_t region) const;
  /// How far a calibrated cell lies from its region, in standard deviations.
  double deviation_of(uint32_t cell) const;
  double spread_significance() const;
  void choose_factors();
  size_t changed_cells() const;

  uint64_t events_, candidates_;
  double max_cell_error_;
  GainFit fit_;
  std::vector<double> factors_ = std::vector<double>(EcalGeometry::cell_count, 1);
  Peaks before_, after_;
};

}  // namespace blau
