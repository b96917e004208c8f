#pragma once

#include "device/tracking/forward_score.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct FitForwardSeeds : Algorithm {
  static constexpr const char* name = "fit_forward_seeds";
  static constexpr const char* purpose = "Collects and fits the SciFi hits of each seed, and scores it";
  static constexpr uint32_t threads = 128;
  static constexpr uint32_t groups_per_multiprocessor = 6;

  Input<VeloTracks> velo_tracks;
  Input<VeloBeamStates> beam_states;
  Input<VeloEndStates> end_states;
  OptionalInput<UtTracks> ut_tracks;
  Input<SciFiHits> hits;
  Input<SciFiHitIndex> index;
  Input<ForwardSearches> searches;
  Input<ForwardSeeds> seeds;
  Condition<SciFiBins> bins;
  Condition<ForwardModel> model;
  Condition<ForwardScore> network;
  Output<ForwardCandidates> candidates;

  Parameter<float> hit_window{"hit_window", 3.5F, "", "how far a hit may be from a track, in standard deviations", 0,
                              100};

  BLAU_DEVICE void run(auto& group) const {
    const SciFiLookup lookup{*bins, hits.of(group), index.of(group)};
    const UpstreamTracks upstream{velo_tracks.of(group), beam_states.of(group), end_states.of(group),
                                  ut_tracks.of(group)};
    group.prefetch(lookup.index, lookup.hits);
    const auto planned = searches.of(group);
    const auto found = seeds.of(group);
    const auto fitted = candidates.claim(group, found.size());
    if (!fitted) return;
    group.for_each(found.size(), [&](uint32_t row) {
      const ForwardSeed seed = found[row];
      const ForwardSearch search = planned[seed.search];
      const SciFiFit fit = SciFiFitter(*model, lookup, search, seed.shift, hit_window).fit();
      const float score = fit.hit_count < ForwardScore::min_hits
                              ? -infinity
                              : network->evaluate(ForwardScore::inputs_of(*model, upstream, lookup, search, fit));
      fitted.set(row, {fit.hits, fit.q_over_p, end_state(*model, fit.path), score});
    });
  }
};

}  // namespace blau
