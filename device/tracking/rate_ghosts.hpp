#pragma once

// The probability that a long track is a ghost: hits of several particles that line up by chance. The pattern
// recognition's score knows how easily chance could have found the hits, and the full fit how well they agree.

#include "device/fit/long_fits.hpp"
#include "device/tracking/forward_score.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct GhostNetwork : FixedNetwork<Activation::relu, 13, 16, 8> {
  static constexpr const char* name = "ghost_network";
  static constexpr std::array input_names{
      "score",   "inverse_velo_dof", "velo_chi2",    "scifi_dof", "scifi_chi2", "match_chi2", "ut_hits",
      "ut_chi2", "ut_outliers",      "is_ut_absent", "inverse_p", "slope",      "velo_tracks"};

  BLAU_DEVICE static Inputs inputs_of(float score, const LongFit& fit, uint32_t velo_tracks, uint32_t ut_tracks) {
    const float per_velo_dof = fast_reciprocal(static_cast<float>(fit.velo_degrees_of_freedom));
    return {score,
            per_velo_dof,
            chi2_input(4 * per_velo_dof * fit.velo_chi2),
            static_cast<float>(fit.scifi_degrees_of_freedom),
            chi2_input(fit.scifi_chi2),
            chi2_input(fit.match_chi2),
            static_cast<float>(fit.ut_degrees_of_freedom),
            chi2_input(fit.ut_chi2),
            static_cast<float>(fit.ut_outliers),
            ut_tracks == 0 ? 1.F : 0.F,
            momentum_input(fit.q_over_p),
            rough_log(max(square(0.005F), fit.state.squared_slope())),
            occupancy_input(velo_tracks)};
  }
};

struct RateGhosts : Algorithm {
  static constexpr const char* name = "rate_ghosts";
  static constexpr const char* purpose = "Gives each long track its probability of being a ghost";
  static constexpr uint32_t threads = 64;
  static constexpr uint32_t groups_per_multiprocessor = 12;

  Input<VeloTracks> velo_tracks;
  OptionalInput<UtTracks> ut_tracks;
  Input<LongTracks> long_tracks;
  Input<LongFits> long_fits;
  Condition<GhostNetwork> network;
  Output<GhostProbabilities> probabilities;

  BLAU_DEVICE void run(auto& group) const {
    const uint32_t velo_count = velo_tracks.of(group).size(), ut_count = ut_tracks.of(group).size();
    const auto tracks = long_tracks.of(group);
    const auto fits = long_fits.of(group);
    const auto rows = probabilities.claim(group, tracks.size());
    if (!rows) return;
    const auto rate = [&](uint32_t track, float& probability) {
      probability = network->evaluate(GhostNetwork::inputs_of(tracks[track].score, fits[track], velo_count, ut_count));
    };
    group.for_each_in_stages(Type<float>{}, tracks.size(), InLanes{rate},
                             [&](uint32_t track, float probability) { rows.set(track, probability); });
  }
};

}  // namespace blau
