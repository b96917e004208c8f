#pragma once

#include "device/downstream/downstream_filter.hpp"
#include "device/downstream/downstream_ghost_network.hpp"
#include "device/downstream/downstream_search.hpp"
#include "device/network/odds.hpp"
#include "device/seeding/scifi_tracks.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct FitDownstreamTracks : Algorithm {
  static constexpr const char* name = "fit_downstream_tracks";
  static constexpr const char* purpose = "Fits each SciFi seed with its UT hits, and judges whether they are a ghost";
  static constexpr uint32_t threads = 32;
  static constexpr uint32_t groups_per_multiprocessor = 16;

  Input<UtHits> hits;
  Input<UtHitIndex> index;
  Input<SciFiSeeds> seeds;
  Input<DownstreamMatches> matches;
  Condition<UtTrackingTables> tables;
  Condition<DownstreamModel> model;
  Condition<DownstreamGhostNetwork> network;
  Output<DownstreamCandidates> candidates;

  /// No track is given a momentum outside these.
  static constexpr float lowest_p = 500 * MeV, highest_p = 5000 * GeV;
  /// The network has learnt that few real tracks lack a UT hit. With a dead layer all do, so the odds of a ghost are
  /// taken to be this much lower. A lower number finds more tracks, and many more ghosts.
  static constexpr float ghost_odds_with_dead_layer = 0.25F;

  BLAU_DEVICE DownstreamFilter filter_hits(const UtPathFan& fan, const UtLayerHits& rows,
                                           const Rows<UtHit>& all) const {
    // A steep track crosses more material, and a given angle changes its slope by more.
    const float steepness = 1 + square(fan.path.tx) + square(fan.path.ty);
    const float kink_variance = model->ut_kink_variance * square(fan.q_over_p * steepness);
    DownstreamFilter filter(fan.per_shift, model->x_spread.at(fan.q_over_p), model->y_spread.at(fan.q_over_p));
    BLAU_UNROLL
    for (uint32_t step = 1; step <= rows.size(); ++step) {
      const uint32_t layer = rows.size() - step;
      if (rows[layer] != no_hit) {
        const UtHit hit = all[rows[layer]];
        const UtResidual residual = UtPathCrossing(fan.path, *tables, layer).residual(hit);
        filter.add_hit(residual.across, residual.z, tables->layers[layer].dxdy, hit.variance);
      }
      filter.add_kink(tables->layers[layer].z, kink_variance);
    }
    return filter;
  }

  BLAU_DEVICE DownstreamCandidate fit(const DownstreamMatch& match, const SciFiTrack& seed,
                                      const Rows<UtHit>& all) const {
    using enum DownstreamFilter::Place;
    constexpr float kick_step = 0.002F;
    const UtPathFan fan = UtPathFan::around(*model, model->chord_of(seed.path), match.q_over_p, kick_step);
    const DownstreamFilter filter = filter_hits(fan, match.hits, all);
    const DownstreamFilter::Vector& change = filter.correction;
    const float in_magnet = fan.q_over_p_at(change[shift]);
    const float p = 1 / clamp(abs(in_magnet), 1 / highest_p, 1 / lowest_p) + model->energy_loss;
    const DownstreamTrack track{.ut_hits = match.hits,
                                .scifi_hits = seed.hits,
                                .q_over_p = copy_sign(1 / p, in_magnet),
                                .state = {fan.path.x + change[x], fan.path.y + change[y], model->ut_z,
                                          fan.path.tx + change[tx], fan.path.ty + change[ty]},
                                .x_covariance = filter.projection(x),
                                .y_covariance = filter.projection(y)};
    DownstreamCandidate candidate{.track = track,
                                  .p_error = square(p) * abs(fan.q_over_p_per_shift) * sqrt(filter.shift_variance()),
                                  .ut_chi2 = filter.chi2,
                                  .scifi_chi2 = max(0.F, seed.chi2),
                                  .y_correction = change[y]};
    candidate.ghost_probability = network->evaluate(DownstreamGhostNetwork::inputs_of(candidate, match, seed, all));
    return candidate;
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto found = matches.of(group);
    const auto rows = candidates.claim(group, found.size());
    if (!rows) return;
    const auto scifi_seeds = seeds.of(group);
    const auto ut_hits = hits.of(group);
    const auto fit_row = [&](uint32_t row, DownstreamCandidate& candidate) {
      const DownstreamMatch match = found[row];
      candidate = fit(match, scifi_seeds[match.seed], ut_hits);
    };
    group.for_each_in_stages(Type<DownstreamCandidate>{}, found.size(), InLanes{fit_row},
                             [&](uint32_t row, const DownstreamCandidate& candidate) { rows.set(row, candidate); });
    if (dead_ut_layers(ut_hits, index.of(group)) == 0) return;
    group.for_each(rows.size(), [&](uint32_t row) {
      DownstreamCandidate candidate = rows[row];
      candidate.ghost_probability = with_odds_times(ghost_odds_with_dead_layer, candidate.ghost_probability);
      rows.set(row, candidate);
    });
  }
};

}  // namespace blau
