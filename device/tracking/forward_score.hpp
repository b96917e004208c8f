#pragma once

// The logarithm of the odds that a long track is real. It is a sum of pieces of evidence, whose weights are rounded
// from a logistic regression on simulated minimum-bias events. A chi2 enters by its logarithm, because of its long
// tail.

#include "device/tracking/scifi_fit.hpp"

namespace blau {

enum class UtEvidence {
  found,
  /// The track crosses the UT, which has not found it.
  missed,
  /// It passes through the UT's hole for the beam pipe.
  in_hole,
  /// The event has no UT tracks at all.
  absent
};

/// What is known before the search. Short and rough VELO tracks are mostly soft, or point badly.
BLAU_DEVICE float prior_log_odds(const VeloTrack& velo, float velo_chi2, UtEvidence ut) {
  const auto hits = static_cast<float>(velo.hit_count);
  const float from_velo = -6 * fast_reciprocal(hits) - 0.6F * log(fma(velo_chi2, fast_reciprocal(2 * hits - 4), 1));
  if (ut == UtEvidence::found) return from_velo + 1.8F;
  if (ut == UtEvidence::missed) return from_velo - 2.9F;
  return ut == UtEvidence::in_hole ? from_velo : from_velo - 0.3F;
}

/// `density` is that of the SciFi's hits around the track, per mm.
BLAU_DEVICE float log_odds(const ForwardSearch& search, const SciFiFit& fit, float density) {
  const auto tail = [](float chi2, float core) { return log(fma(max(0.F, chi2), 1 / core, 1)); };
  const float q_over_p = max(1 / (1000 * GeV), abs(fit.q_over_p));
  const float pt_squared = (square(search.line.tx) + square(search.line.ty)) * fast_reciprocal(square(q_over_p * GeV));
  // Chance fills more layers where hits are dense, so there a missing one says more.
  const auto missing = static_cast<float>(SciFiGeometry::layer_count - fit.hit_count);
  const float crowding = log(fma(density, 40 * mm, 1));

  float sum = 6.5F + search.prior_log_odds + 0.4F * log(min(pt_squared, 9.F)) - fma(0.45F, missing, 0.65F) * crowding;
  sum -= 2 * tail(fit.y_match_chi2, 6) + 1.4F * tail(fit.x_match_chi2, 4) + tail(fit.hit_chi2, 8);
  if (!search.has_ut()) return sum;
  const float ut_variance = square(0.2F * q_over_p) + square(1 / (200 * GeV));
  return sum - 1.6F * tail(square(search.ut_q_over_p - fit.q_over_p) * fast_reciprocal(ut_variance), 4);
}

}  // namespace blau
