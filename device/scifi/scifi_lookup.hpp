#pragma once

// Finds the SciFi hits near a path.

#include "device/event/tracks.hpp"
#include "device/event/units.hpp"
#include "device/scifi/scifi_hits.hpp"

namespace blau {

/// A hit's distance from a path, with the hit's index in place of its last digits, so that one register holds both.
struct NearHit {
  float residual;

  BLAU_DEVICE static NearHit of(float residual, uint32_t hit) {
    return {bit_cast<float>((bit_cast<uint32_t>(residual) & 0xFFFF0000U) | hit)};
  }
  BLAU_DEVICE static NearHit none() { return of(1000 * mm, no_hit); }
  BLAU_DEVICE uint16_t hit() const { return static_cast<uint16_t>(bit_cast<uint32_t>(residual)); }
};

/// Those of one layer, the nearest first.
struct NearHits {
  std::array<NearHit, 2> hits{NearHit::none(), NearHit::none()};

  BLAU_DEVICE void add(NearHit other) {
    BLAU_UNROLL
    for (NearHit& hit : hits) {
      const NearHit held = hit;
      const bool is_nearer = abs(other.residual) < abs(held.residual);
      hit = is_nearer ? other : held;
      other = is_nearer ? held : other;
    }
  }

  BLAU_DEVICE float distance_from(float residual) const {
    float distance = abs(hits[0].residual - residual);
    BLAU_UNROLL
    for (uint32_t place = 1; place < hits.size(); ++place)
      distance = min(distance, abs(hits[place].residual - residual));
    return distance;
  }

  /// no_hit if there is none within `reach`.
  BLAU_DEVICE uint16_t nearest_to(float residual, float reach) const {
    uint16_t nearest = no_hit;
    BLAU_UNROLL
    for (const NearHit hit : hits) {
      if (abs(hit.residual - residual) < reach) nearest = hit.hit();
      reach = min(reach, abs(hit.residual - residual));
    }
    return nearest;
  }
};

/// Counts through the six x layers, or the six stereo layers.
template <bool stereo>
BLAU_DEVICE constexpr uint32_t scifi_layer_of(uint32_t place) {
  return place / 2 * 4 + (stereo ? 1 + place % 2 : 3 * (place % 2));
}

/// One value for each of those.
template <class T>
using SixLayers = std::array<T, 6>;

/// The hits from `begin` to before `end`.
struct HitRange {
  uint32_t begin, end;

  BLAU_DEVICE uint32_t size() const { return end - begin; }
};

/// A search for the hits near a path, in one half of six layers.
struct NearSearch {
  SixLayers<float> x0;
  /// The hits that are still to be looked at.
  SixLayers<HitRange> left;
  SixLayers<NearHits> found;
};

struct SciFiLookup {
  /// Chance leaves a layer out of so many hits less than once in a million times.
  static constexpr uint32_t hits_to_tell_dead_layer = 200;

  const SciFiBins& bins;
  Rows<SciFiHit> hits;
  Rows<uint16_t> index;

  BLAU_DEVICE HitRange of_layer(uint32_t layer) const {
    return {index[2 * layer * SciFiBins::per_zone], index[2 * (layer + 1) * SciFiBins::per_zone]};
  }

  /// The event itself says so, and no result depends on other events or on a list that someone must keep.
  BLAU_DEVICE bool is_dead(uint32_t layer) const {
    return hits.size() >= hits_to_tell_dead_layer && of_layer(layer).size() == 0;
  }

  /// 1 if any of six layers is dead, and else 0. A track may miss that many more: with two, most would be ghosts.
  template <bool stereo>
  BLAU_DEVICE uint32_t excused_layers() const {
    if (hits.size() < hits_to_tell_dead_layer) return 0;
    uint32_t fewest_hits = 1;
    BLAU_UNROLL
    for (uint32_t place = 0; place < 6; ++place)
      fewest_hits = min(fewest_hits, of_layer(scifi_layer_of<stereo>(place)).size());
    return 1 - fewest_hits;
  }

  /// It has all hits of a zone within `reach` of x0, and some more.
  BLAU_DEVICE HitRange around(uint32_t zone, float x0, float reach) const {
    const SciFiBins::Window window = bins.window(zone / 2, x0, reach);
    const uint32_t first_bin = zone * SciFiBins::per_zone;
    return {index[first_bin + window.begin], index[first_bin + window.end]};
  }

  /// Finds the hits that are at least within `reach`, and looks at the first few, which are mostly all. Each step is
  /// taken for all six layers before the next, so that a GPU waits for its memory twice and not twelve times.
  template <bool stereo>
  BLAU_DEVICE void begin_search(NearSearch& search, uint32_t half, float reach) const {
    constexpr uint32_t first_few = 2;
    BLAU_UNROLL
    for (uint32_t place = 0; place < search.x0.size(); ++place) {
      search.left[place] = around(2 * scifi_layer_of<stereo>(place) + half, search.x0[place], reach);
    }
    BLAU_UNROLL
    for (uint32_t turn = 0; turn < first_few; ++turn) {
      BLAU_UNROLL
      for (uint32_t place = 0; place < search.x0.size(); ++place) {
        const uint32_t hit = search.left[place].begin++;
        const NearHit near = NearHit::of(hits[min(hit, hits.size() - 1)].x0 - search.x0[place], hit);
        search.found[place].add(hit < search.left[place].end ? near : NearHit::none());
      }
    }
  }

  BLAU_DEVICE void end_search(NearSearch& search) const {
    BLAU_UNROLL
    for (uint32_t place = 0; place < search.x0.size(); ++place) {
      BLAU_NO_UNROLL
      for (uint32_t hit = search.left[place].begin; hit < search.left[place].end; ++hit) {
        search.found[place].add(NearHit::of(hits[hit].x0 - search.x0[place], hit));
      }
    }
  }

  /// Reads a track's hits in six layers together, for the same reason.
  template <bool stereo>
  BLAU_DEVICE SixLayers<SciFiHit> read(const SciFiLayerHits& rows) const {
    SixLayers<SciFiHit> read_hits{};
    BLAU_UNROLL
    for (uint32_t place = 0; place < read_hits.size(); ++place) {
      const uint16_t row = rows[scifi_layer_of<stereo>(place)];
      if (row != no_hit) read_hits[place] = hits[row];
    }
    return read_hits;
  }

  /// Hits per mm around x0, in an x layer of the middle station.
  BLAU_DEVICE float density(uint32_t half, float x0) const {
    constexpr uint32_t usual_layer = 4, spare_layer = 7;
    constexpr float reach = 120 * mm;
    uint32_t count = around(2 * usual_layer + half, x0, reach).size();
    if (count == 0 && is_dead(usual_layer)) count = around(2 * spare_layer + half, x0, reach).size();
    return static_cast<float>(count) * (0.5F / reach);
  }
};

}  // namespace blau
