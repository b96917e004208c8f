#pragma once

// Finds where the pi0 peak lies without fitting a shape, so that a cell's few photons are enough.
//
// In the logarithm of the mass, each candidate adds a narrow Gaussian less one of twice the width and the same area. A
// smooth background adds up to a flat sum, and the peak to a maximum. The sum's slope at the known mass says which way
// the gains must go, its curvature how far, and the scatter of its terms how well that is known.

#include <span>

#include "main/calibrate/pion_candidates.hpp"

namespace blau {

/// A candidate, with each cell's gain multiplied by a factor.
struct TrialPion {
  TrialPion(const EcalGeometry& geometry, const PionCandidate& candidate, std::span<const double> factors);

  /// In MeV.
  double mass = 0;
  /// Each seed's share of its photon's energy.
  std::array<double, 2> seed_shares{};
};

/// About one constant: the logarithm of a factor on the gain of a cell, or of all in a region.
struct PeakSums {
  /// Positive if the peak lies too high.
  double pull = 0;
  double variance = 0;
  /// How the pull grows with the constant. It is negative on the far flanks of a peak.
  double slope = 0;

  static PeakSums of(double mass, double weight);

  /// `share` is how the logarithm of the candidate's mass grows with the constant.
  void add(const PeakSums& term, double share) {
    pull += term.pull;
    variance += term.variance;
    slope += share * term.slope;
  }

  /// Of the constant, where the pull is 0.
  double error() const { return slope > 0 ? sqrt(variance) / slope : infinity; }
};

}  // namespace blau
