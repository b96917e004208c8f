#pragma once

// The probability that a downstream candidate is a ghost. Most ghosts are real SciFi tracks of particles that were born
// after the UT, with hits that fit by chance.

#include "device/downstream/downstream_candidates.hpp"
#include "device/network/network.hpp"
#include "device/seeding/scifi_tracks.hpp"

namespace blau {

struct DownstreamGhostNetwork : FixedNetwork<Activation::relu, 16, 16, 8> {
  static constexpr const char* name = "downstream_ghost_network";
  static constexpr std::array input_names{
      "ut_hits",     "misses_outer_layer", "scifi_hits",       "log_ut_chi2",  "log_scifi_chi2", "seed_score",
      "log_odds",    "rival_log_odds",     "log_density",      "log_p",        "log_x",          "log_y",
      "log_x_aside", "log_y_aside",        "log_y_correction", "beyond_strips"};

  BLAU_DEVICE static Inputs inputs_of(const DownstreamCandidate& candidate, const DownstreamMatch& match,
                                      const SciFiTrack& seed, const Rows<UtHit>& hits) {
    const TrackState& state = candidate.track.state;
    const float p = fast_reciprocal(abs(candidate.track.q_over_p));
    const auto log_size = [](float value) { return log(1 + abs(value)); };
    return {static_cast<float>(count_hits(match.hits)), match.hits[0] == no_hit || match.hits[3] == no_hit ? 1.F : 0.F,
            static_cast<float>(count_hits(seed.hits)), log_size(candidate.ut_chi2), log_size(candidate.scifi_chi2),
            seed.score, match.log_odds, match.rival_log_odds, log(match.density), log(p),
            log_size(state.x * (1 / (20 * mm))), log_size(state.y * (1 / (20 * mm))),
            // How far it is from pointing to the origin, in either projection.
            log_size((match.q_over_p - seed.q_over_p) * square(p) * (1 / (20 * MeV))),
            log_size(state.y_at(0) * p * (1 / (10 * mm * GeV))), log_size(candidate.y_correction),
            clamp(beyond_strips(state, match.hits, hits), -2 * mm, 5 * mm)};
  }
};

}  // namespace blau
