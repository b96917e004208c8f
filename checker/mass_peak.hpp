#pragma once

#include <optional>
#include <vector>

#include "stream/portable.hpp"

namespace blau {

/// A histogram of masses, in which to find a peak that stands on a smooth background.
class MassPeak {
public:
  struct Fit {
    double mass, mass_uncertainty, width, width_uncertainty;
    /// The number of entries in the peak.
    double signal;
  };

  MassPeak(double lowest, double highest) : lowest_(lowest), bin_width_((highest - lowest) / bins) {}

  /// A mass outside the range is left out.
  void add(double mass);
  void merge(const MassPeak& other);

  /// A Gaussian on a parabola, by least squares. Nothing if it stands out by less than five standard deviations.
  std::optional<Fit> fit() const;

private:
  static constexpr size_t bins = 80;

  double lowest_, bin_width_;
  std::vector<uint64_t> counts_ = std::vector<uint64_t>(bins);
};

}  // namespace blau
