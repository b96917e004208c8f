#pragma once

// The logarithm of the odds that a seed is real. It is a sum of pieces of evidence, whose weights are rounded from a
// logistic regression on simulated minimum-bias events.

#include "device/event/units.hpp"
#include "stream/math.hpp"

namespace blau {

/// A chi2 enters by its logarithm, because of its long tail.
BLAU_DEVICE float chi2_tail(float chi2, float core) { return log(fma(max(0.F, chi2), 1 / core, 1)); }

struct SeedEvidence {
  float missing_hits, hit_chi2;
  /// About what the model expects of a track from the origin.
  float curvature_chi2, ty_chi2;
  /// Of free hits around the track, per mm.
  float density;
  float q_over_p, y;

  /// Chance finds more in the wide windows of a soft track, and far from the beam there are few real ones.
  BLAU_DEVICE float log_odds() const {
    const float from_place = 5 * log(fma(density, 40 * mm, 1)) + 2 * log(fma(abs(q_over_p), GeV, 0.05F)) +
                             log(fma(abs(y), 1 / (100 * mm), 1));
    return 13 - from_place - 2 * missing_hits - 2.3F * chi2_tail(hit_chi2, 8) - 0.75F * chi2_tail(curvature_chi2, 4) -
           0.25F * chi2_tail(ty_chi2, 4);
  }
};

}  // namespace blau
