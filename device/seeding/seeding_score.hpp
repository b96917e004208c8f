#pragma once

// The logarithms of the odds that a seed is real, and that a match is. Each is a sum of pieces of evidence, whose
// weights are rounded from a logistic regression on simulated minimum-bias events.

#include "device/tracking/forward_score.hpp"

namespace blau {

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

/// What is known of a VELO track before it is matched. Chance finds a partner more easily among many.
BLAU_DEVICE float partner_log_odds(const VeloTrack& velo, UtEvidence ut, uint32_t velo_tracks) {
  const float from_velo = -2.5F * fast_reciprocal(static_cast<float>(velo.hit_count)) -
                          0.8F * log(static_cast<float>(velo_tracks) * (1.F / 300));
  if (ut == UtEvidence::found) return from_velo + 2;
  return ut == UtEvidence::missed ? from_velo - 0.4F : from_velo;
}

struct MatchEvidence {
  float partner_log_odds, seed_score;
  /// Of the seed about the path that the VELO track predicts, and of the UT's momentum if its hits are used.
  float x_chi2, y_chi2, ut_chi2;
  /// In GeV^2.
  float pt_squared;

  BLAU_DEVICE float log_odds() const {
    return 4 + partner_log_odds + 0.1F * min(seed_score, 6.F) + log(min(pt_squared, 9.F)) -
           1.1F * chi2_tail(x_chi2, 4) - 1.5F * chi2_tail(y_chi2, 6) - 0.7F * chi2_tail(ut_chi2, 4);
  }
};

}  // namespace blau
