#pragma once

#include "device/tracking/scifi_fit.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct FitForwardSeeds : Algorithm {
  static constexpr const char* name = "fit_forward_seeds";
  static constexpr const char* purpose = "Collects and fits the SciFi hits of each seed, and scores it";
  static constexpr uint32_t threads = 128;
  static constexpr uint32_t groups_per_multiprocessor = 6;

  Input<SciFiHits> hits;
  Input<SciFiHitIndex> index;
  Input<ForwardSearches> searches;
  Input<ForwardSeeds> seeds;
  Condition<SciFiBins> bins;
  Condition<ForwardModel> model;
  Output<ForwardCandidates> candidates;

  Parameter<float> hit_window{"hit_window", 3.5F, "", "how far a hit may be from a track, in standard deviations", 0,
                              100};

  BLAU_DEVICE float score(const SciFiFit& fit, const ForwardSearch& search, float density) const {
    const float missing = static_cast<float>(12 - fit.x_hits - fit.stereo_hits);
    const float pt = sqrt(square(search.line.tx) + square(search.line.ty)) * fast_reciprocal(abs(fit.q_over_p) + 1e-7F);
    return 5.64F - 2.7F * log(1 + fit.y_match_chi2 / 6) - 2.2F * log(1 + fit.x_match_chi2 / 4) - 630 / (pt + 50) -
           1.1F * missing * log(max(density * 20, 1.5F)) - log(1 + max(fit.hit_chi2, 0.F) / 8) -
           (missing > 3 ? 99.F : 0);
  }

  BLAU_DEVICE TrackState end_state(const SciFiPath& path) const {
    const float dz = model->layers.back().dz;
    const float y = path.y_at(dz);
    return {path.x_at(dz), y, fma(model->dzdy, y, model->scifi_z + dz), path.tx_at(dz), path.ty_at(dz)};
  }

  BLAU_DEVICE void run(auto& group) const {
    const SciFiLookup lookup{*bins, hits.of(group), index.of(group)};
    const auto planned = searches.of(group);
    const auto found = seeds.of(group);
    const auto fitted = candidates.claim(group, found.size());
    if (!fitted) return;
    group.for_each(found.size(), [&](uint32_t row) {
      const ForwardSeed seed = found[row];
      const ForwardSearch search = planned[seed.search];
      const SciFiFit fit = SciFiFitter(*model, lookup, search, seed.shift, hit_window).fit();
      fitted.set(row, {fit.hits, fit.q_over_p, end_state(fit.path),
                       score(fit, search, lookup.density(4, search.first_half, fit.path.x))});
    });
  }
};

}  // namespace blau
