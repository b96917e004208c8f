#pragma once

#include <optional>

#include "checker/binned.hpp"

namespace blau {

/// A histogram of masses, in which to find a peak that stands on a smooth background.
class MassPeak {
public:
  struct Fit {
    double mass, mass_uncertainty, width, width_uncertainty;
    /// The number of entries in the peak.
    double signal;
  };

  MassPeak(double lowest, double highest) : histogram_(lowest, highest, bins), bin_width_((highest - lowest) / bins) {}

  /// A mass outside the range is left out.
  void add(double mass) { histogram_.add(mass); }
  static auto sums(auto& self) { return std::tie(self.histogram_); }

  /// A Gaussian on a parabola, by least squares. Nothing if it stands out by less than five standard deviations.
  std::optional<Fit> fit() const;

private:
  static constexpr size_t bins = 80;

  Distribution histogram_;
  double bin_width_;
};

}  // namespace blau
