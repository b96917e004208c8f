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

BLAU_DEVICE UtEvidence evidence_of(const ForwardModel& model, const TrackState& velo, uint16_t ut_track,
                                   const Rows<UtTrack>& ut) {
  // Half the side of the UT's hole for the beam pipe, and a little more.
  constexpr float ut_hole = 38 * mm;
  if (ut_track != ForwardSearch::no_ut_track) return UtEvidence::found;
  if (ut.size() == 0) return UtEvidence::absent;
  const bool crosses = max(abs(velo.x_at(model.ut_z)), abs(velo.y_at(model.ut_z))) > ut_hole;
  return crosses ? UtEvidence::missed : UtEvidence::in_hole;
}

/// What is known before the search. Short and rough VELO tracks are mostly soft, or point badly.
BLAU_DEVICE float prior_log_odds(const VeloTrack& velo, float velo_chi2, UtEvidence ut) {
  const auto hits = static_cast<float>(velo.hit_count);
  const float from_velo = -6 * fast_reciprocal(hits) - 0.6F * log(fma(velo_chi2, fast_reciprocal(2 * hits - 4), 1));
  if (ut == UtEvidence::found) return from_velo + 1.8F;
  if (ut == UtEvidence::missed) return from_velo - 2.9F;
  return ut == UtEvidence::in_hole ? from_velo : from_velo - 0.3F;
}

BLAU_DEVICE float chi2_tail(float chi2, float core) { return log(fma(max(0.F, chi2), 1 / core, 1)); }

/// Of the UT's q/p about that from the magnet.
BLAU_DEVICE float ut_momentum_chi2(float ut_q_over_p, float q_over_p) {
  return square(ut_q_over_p - q_over_p) * fast_reciprocal(square(0.2F * q_over_p) + square(1 / (200 * GeV)));
}

/// `density` is that of the SciFi's hits around the track, per mm.
BLAU_DEVICE float log_odds(const ForwardSearch& search, const SciFiFit& fit, float density) {
  const float q_over_p = max(1 / (1000 * GeV), abs(fit.q_over_p));
  const float pt_squared = (square(search.line.tx) + square(search.line.ty)) * fast_reciprocal(square(q_over_p * GeV));
  // Chance fills more layers where hits are dense, so there a missing one says more.
  const auto missing = static_cast<float>(SciFiGeometry::layer_count - fit.hit_count);
  const float crowding = log(fma(density, 40 * mm, 1));

  float sum = 6.5F + search.prior_log_odds + 0.4F * log(min(pt_squared, 9.F)) - fma(0.45F, missing, 0.65F) * crowding;
  sum -= 2 * chi2_tail(fit.y_match_chi2, 6) + 1.4F * chi2_tail(fit.x_match_chi2, 4) + chi2_tail(fit.hit_chi2, 8);
  if (!search.has_ut()) return sum;
  return sum - 1.6F * chi2_tail(ut_momentum_chi2(search.ut_q_over_p, fit.q_over_p), 4);
}

}  // namespace blau
