#pragma once

// The score of a long track: the logarithm of the odds that it is real, from a small network. No input tells how far
// the track is from the beam, so that the score does not work against long-lived particles.

#include "device/network/network.hpp"
#include "device/network/rough_log.hpp"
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

/// What the VELO and the UT have found in an event.
struct UpstreamTracks {
  Rows<VeloTrack> velo;
  Rows<BeamState> beam_states;
  Rows<TrackState> end_states;
  Rows<UtTrack> ut;
};

/// Both the forward tracking and the matching score a track by these, and by three inputs of their own.
// clang-format off
#define BLAU_JOIN_INPUT_NAMES \
  "inverse_velo_hits", "velo_chi2", "velo_tracks", "has_ut", "is_missed_by_ut", "is_ut_absent", "ut_log_odds", \
  "ut_momentum_chi2", "pt", "inverse_p", "x_chi2", "y_chi2"
// clang-format on

/// How well a track in the SciFi goes with the one of a search.
struct Join {
  float q_over_p, x_chi2, y_chi2;
};

/// Beyond this the UT's hits are hardly any surer.
BLAU_DEVICE float ut_log_odds_of(uint16_t ut_track, const Rows<UtTrack>& ut) {
  constexpr float surest = 12;
  return ut_track == ForwardSearch::no_ut_track ? 0 : min(surest, ut[ut_track].log_odds);
}

/// Of the UT's q/p about that from the magnet.
BLAU_DEVICE float ut_momentum_chi2(float ut_q_over_p, float q_over_p) {
  return square(ut_q_over_p - q_over_p) * fast_reciprocal(square(0.2F * q_over_p) + square(1 / (200 * GeV)));
}

/// A chi2 enters by its logarithm, because of its long tail.
BLAU_DEVICE float chi2_input(float chi2) { return rough_log(max(0.F, chi2) + 2); }

// The limits of these keep the networks within what the simulation has taught them.
BLAU_DEVICE float momentum_input(float q_over_p) { return rough_log(max(1 / (200 * GeV), abs(q_over_p))); }
BLAU_DEVICE float squared_pt_input(float squared_pt) {
  return rough_log(clamp(squared_pt, square(10 * MeV), square(3 * GeV)));
}
BLAU_DEVICE float occupancy_input(uint32_t velo_tracks) {
  return rough_log(static_cast<float>(clamp(velo_tracks, 100U, 1000U)));
}

BLAU_DEVICE std::array<float, 15> join_inputs(const ForwardModel& model, const UpstreamTracks& upstream,
                                              const ForwardSearch& search, const Join& join,
                                              const std::array<float, 3>& own_inputs) {
  const TrackState velo = upstream.end_states[search.velo_track];
  const UtEvidence ut = evidence_of(model, velo, search.ut_track, upstream.ut);
  const auto velo_hits = static_cast<float>(upstream.velo[search.velo_track].hit_count);
  const float pt_squared = velo.squared_slope() * fast_reciprocal(max(1e-20F, square(join.q_over_p)));
  return {fast_reciprocal(velo_hits),
          chi2_input(upstream.beam_states[search.velo_track].chi2 * fast_reciprocal(velo_hits - 2)),
          occupancy_input(upstream.velo.size()),
          ut == UtEvidence::found ? 1.F : 0.F,
          ut == UtEvidence::missed ? 1.F : 0.F,
          ut == UtEvidence::absent ? 1.F : 0.F,
          ut_log_odds_of(search.ut_track, upstream.ut),
          chi2_input(search.has_ut() ? ut_momentum_chi2(search.ut_q_over_p, join.q_over_p) : 0),
          squared_pt_input(pt_squared),
          momentum_input(join.q_over_p),
          chi2_input(join.x_chi2),
          chi2_input(join.y_chi2),
          own_inputs[0],
          own_inputs[1],
          own_inputs[2]};
}

struct ForwardScore : FixedNetwork<Activation::relu, 15, 16> {
  static constexpr const char* name = "forward_score";
  static constexpr std::array input_names{BLAU_JOIN_INPUT_NAMES, "missing_hits", "hit_chi2", "hit_density"};

  /// A seed has hits near its path in nine layers or more, of which some may turn out not to fit.
  static constexpr uint32_t min_hits = 8;

  BLAU_DEVICE static Inputs inputs_of(const ForwardModel& model, const UpstreamTracks& upstream,
                                      const SciFiLookup& lookup, const ForwardSearch& search, const SciFiFit& fit) {
    const float density = lookup.density(search.first_half, fit.path.x);
    return join_inputs(model, upstream, search, {fit.q_over_p, fit.x_match_chi2, fit.y_match_chi2},
                       {static_cast<float>(SciFiGeometry::layer_count - fit.hit_count), chi2_input(fit.hit_chi2),
                        rough_log(fma(density, 40 * mm, 1))});
  }
};

}  // namespace blau
