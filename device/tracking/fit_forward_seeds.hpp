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
    const auto planned = searches.of(group);
    const auto found = seeds.of(group);
    const auto fitted = candidates.claim(group, found.size());
    if (!fitted) return;
    struct State : SciFiFitter::Progress {
      float score;
    };
    // A fitter is cheap to make, and each stage makes its own around the state.
    const auto step = [&](auto take) {
      return [&, take](uint32_t row, State& state) {
        const ForwardSearch search = planned[found[row].search];
        SciFiFitter fitter(*model, lookup, search, found[row].shift, hit_window, state);
        take(fitter);
      };
    };
    const auto score = [&](uint32_t row, State& state) {
      const auto inputs = ForwardScore::inputs_of(*model, upstream, lookup, planned[found[row].search], state.fit);
      state.score = network->evaluate(inputs);
    };
    const auto store = [&](uint32_t row, const State& state) {
      const float kept_score = state.fit.hit_count < ForwardScore::min_hits ? -infinity : state.score;
      fitted.set(row, {state.fit.hits, state.fit.q_over_p, end_state(*model, state.fit.path), kept_score});
    };
    group.for_each_in_stages(Type<State>{}, found.size(),  //
                             InLanes{step([](SciFiFitter& fitter) { fitter.start(); })},
                             step([](SciFiFitter& fitter) { fitter.end_search<false>(); }),
                             InLanes{step([](SciFiFitter& fitter) { fitter.fit_x(); })},
                             step([](SciFiFitter& fitter) { fitter.end_search<true>(); }),
                             InLanes{step([](SciFiFitter& fitter) { fitter.fit_y(); })}, InLanes{score}, store);
  }
};

}  // namespace blau
