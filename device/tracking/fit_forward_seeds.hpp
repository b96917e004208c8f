#pragma once

#include "device/tracking/scifi_fit.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct FitForwardSeeds : Algorithm {
  static constexpr const char* name = "fit_forward_seeds";
  static constexpr const char* purpose = "Collects and fits the SciFi hits of each seed, and scores it";
  static constexpr uint32_t threads = 64;

  Input<SciFiHits> hits;
  Input<SciFiHitIndex> index;
  Input<ForwardSearches> searches;
  Input<ForwardSeeds> seeds;
  Condition<ForwardModel> model;
  Output<ForwardCandidates> candidates;

  Parameter<float> max_hit_chi2{"max_hit_chi2", 12, "", "the largest chi2 with which a hit joins a track", 0, 100};

  BLAU_DEVICE float score(const SciFiFit& fit, const ForwardSearch& search) const {
    float score = 10 - 3.F * static_cast<float>(12 - fit.x_hits - fit.stereo_hits) - 0.3F * fit.hit_chi2 -
                  0.3F * (fit.x_match_chi2 + fit.y_match_chi2);
    return search.has_ut() ? score : score - 3;
  }

  BLAU_DEVICE TrackState end_state(const SciFiPath& path) const {
    const float dz = model->layers.back().dz;
    const float y = path.y_at(dz);
    return {path.x_at(dz), y, fma(model->dzdy, y, model->scifi_z + dz), path.tx_at(dz), path.ty_at(dz)};
  }

  BLAU_DEVICE void run(auto& group) const {
    const SciFiLookup lookup{hits.of(group), index.of(group)};
    const auto planned = searches.of(group);
    const auto found = seeds.of(group);
    const auto fitted = candidates.claim(group, found.size());
    if (!fitted) return;
    group.for_each(found.size(), [&](uint32_t row) {
      const ForwardSeed seed = found[row];
      const ForwardSearch search = planned[seed.search];
      const SciFiFit fit = fit_in_scifi(*model, lookup, search, seed.shift, max_hit_chi2);
      fitted.set(row, {fit.hits, fit.q_over_p, end_state(fit.path), score(fit, search)});
    });
  }
};

}  // namespace blau
