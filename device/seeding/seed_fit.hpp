#pragma once

// Collects and fits the hits of a seed in one projection. As in the forward tracking, each layer offers its two nearest
// hits, a few of those propose a correction to the path, and the one that passes the most hits closely chooses them.

#include "device/scifi/scifi_lookup.hpp"
#include "device/seeding/scifi_tracks.hpp"
#include "device/tracking/path_filter.hpp"

namespace blau {

template <bool stereo>
class SeedProjectionFit {
public:
  static constexpr uint32_t size = 6;
  /// For each of the projection's layers.
  using Residuals = std::array<float, size>;

  BLAU_DEVICE static constexpr uint32_t layer_of(uint32_t place) { return scifi_layer_of<stereo>(place); }

  /// A track, and the search for the hits near it, which the caller ends.
  struct Start {
    SciFiTrack track;
    NearSearch near;
  };

  BLAU_DEVICE static Start start(const ForwardModel& model, const SciFiLookup& lookup, uint32_t half,
                                 const SciFiTrack& track) {
    Start started{track, {}};
    BLAU_UNROLL
    for (uint32_t place = 0; place < size; ++place) started.near.x0[place] = x0_in(model, track.path, place);
    lookup.begin_search<stereo>(started.near, half, look_up_reach);
    return started;
  }

  BLAU_DEVICE SeedProjectionFit(const ForwardModel& model, const SciFiLookup& lookup, const SixLayers<NearHits>& near,
                                SciFiTrack& track)
      : model_(model), lookup_(lookup), track_(track), near_(near) {}

  /// Tries the corrections that are a multiple of `shape` and run through a hit of the places `first` to `last`. The
  /// multiple is expected to be 0 with the given variance. Gives the filter the hits within `reach` of the best.
  template <uint32_t first, uint32_t last>
  BLAU_DEVICE void take_hits(const Residuals& shape, float variance, float reach, auto& filter, float hit_variance) {
    const float cost_per_square = model_.hit_about_line.constant * fast_reciprocal(variance);
    float best = 0, best_cost = infinity;
    BLAU_UNROLL
    for (uint32_t place = first; place <= last; ++place) {
      const float per_residual = fast_reciprocal(shape[place]);
      BLAU_UNROLL
      for (const NearHit hit : near_[place].hits) {
        const float multiple = hit.residual * per_residual;
        const float cost = fma(square(multiple), cost_per_square, cost_of(shape, multiple, reach));
        best = cost < best_cost ? multiple : best;
        best_cost = min(best_cost, cost);
      }
    }
    BLAU_UNROLL
    for (uint32_t place = 0; place < size; ++place) {
      track_.hits[layer_of(place)] = near_[place].nearest_to(best * shape[place], reach);
    }
    const SixLayers<SciFiHit> hits = lookup_.read<stereo>(track_.hits);
    BLAU_UNROLL
    for (uint32_t place = 0; place < size; ++place) {
      if (track_.hits[layer_of(place)] != no_hit) take(place, hits[place], filter, hit_variance);
    }
  }

private:
  static constexpr float look_up_reach = 3 * mm;

  BLAU_DEVICE static float x0_in(const ForwardModel& model, const SciFiPath& path, uint32_t place) {
    const ForwardLayer layer = model.layers[layer_of(place)];
    return stereo ? path.stereo_at(layer) : path.x_at(layer.dz);
  }

  BLAU_DEVICE float cost_of(const Residuals& shape, float multiple, float reach) const {
    float cost = 0;
    BLAU_UNROLL
    for (uint32_t place = 0; place < size; ++place)
      cost += square(min(reach, near_[place].distance_from(multiple * shape[place])));
    return cost;
  }

  BLAU_DEVICE void take(uint32_t place, const SciFiHit& hit, auto& filter, float variance) {
    const ForwardLayer layer = model_.layers[layer_of(place)];
    const auto prediction = filter.predict(layer.dz, stereo ? -layer.dxdy : 1, variance);
    const float off_plane = hit.z0 - model_.scifi_z - layer.dz;
    const float x0 = fma(track_.path.tx, off_plane, x0_in(model_, track_.path, place));
    track_.chi2 += filter.update(prediction, hit.x0 - x0 - prediction.value);
  }

  const ForwardModel& model_;
  const SciFiLookup& lookup_;
  SciFiTrack& track_;
  const SixLayers<NearHits>& near_;
};

}  // namespace blau
