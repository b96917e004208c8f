#pragma once

// The tables that the steps of the SciFi seeding hand on.

#include "device/event/tracks.hpp"
#include "device/scifi/scifi_hits.hpp"
#include "device/tracking/forward_model.hpp"

namespace blau {

/// The hits that no long track has yet, in the order of SciFiHits.
struct FreeSciFiHits : Table<SciFiHit> {
  static constexpr TableInfo info{
      .name = "free_scifi_hits", .typical_rows = 6000, .max_rows = SciFiHits::info.max_rows};
};

/// As SciFiHitIndex.
struct FreeSciFiHitIndex : Table<uint16_t> {
  static constexpr TableInfo info{
      .name = "free_scifi_hit_index", .typical_rows = SciFiBins::count + 1, .max_rows = SciFiBins::count + 1};
};

/// For each free hit, its index in SciFiHits.
struct FreeSciFiHitRows : Table<uint16_t> {
  static constexpr TableInfo info{
      .name = "free_scifi_hit_rows", .typical_rows = 6000, .max_rows = SciFiHits::info.max_rows};
};

inline constexpr uint32_t max_seeding_rows = 65535;

/// Free hits in the first and last layer of a SeedPairing.
struct alignas(4) SciFiPair {
  uint16_t first, last;
};

struct SciFiPairs : Table<SciFiPair> {
  static constexpr TableInfo info{.name = "scifi_pairs", .typical_rows = 900, .max_rows = max_seeding_rows};
};

/// A track in the SciFi alone.
struct SciFiTrack {
  SciFiLayerHits hits;
  SciFiPath path;
  /// In the magnet, if it came from the origin.
  float q_over_p;
  float chi2;
  /// The logarithm of the odds that it is real.
  float score;
};

/// One row for each pair, with free hits of the x layers only. Of y it has only the sign, which tells the half. A
/// failed one has a score of minus infinity.
struct SciFiProjections : Table<SciFiTrack> {
  static constexpr TableInfo info{.name = "scifi_projections", .typical_rows = 900, .max_rows = max_seeding_rows};
};

/// A y in the middle of the SciFi at which a projection passes near hits in most stereo layers.
struct SciFiHeight {
  uint32_t projection;
  float y;
};

struct SciFiHeights : Table<SciFiHeight> {
  static constexpr TableInfo info{.name = "scifi_heights", .typical_rows = 400, .max_rows = max_seeding_rows};
};

/// One row for each height, with free hits.
struct SciFiCandidates : Table<SciFiTrack> {
  static constexpr TableInfo info{.name = "scifi_candidates", .typical_rows = 400, .max_rows = max_seeding_rows};
};

/// The seeding's result. The hits are indices into SciFiHits.
struct SciFiSeeds : Table<SciFiTrack> {
  static constexpr TableInfo info{.name = "scifi_seeds", .typical_rows = 150, .max_rows = max_long_tracks};
};

/// Indices into SciFiSeeds, of those that are in no long track, or only in a doubtful one.
struct UnmatchedSeeds : Table<uint16_t> {
  static constexpr TableInfo info{.name = "unmatched_seeds", .typical_rows = 100, .max_rows = max_long_tracks};
};

template <size_t layers>
BLAU_DEVICE uint32_t count_hits(const std::array<uint16_t, layers>& hits) {
  uint32_t count = 0;
  BLAU_UNROLL
  for (const uint16_t hit : hits) count += hit != no_hit ? 1 : 0;
  return count;
}

/// Lower is better. The item, which is below 65,536, breaks ties and can be read back from the low half.
BLAU_DEVICE uint32_t rank_by_score(float score, uint32_t item) {
  return to_bin((50 - score) * 500, 0xFFFF) << 16 | item;
}

BLAU_DEVICE float score_of_rank(uint32_t rank) { return fma(static_cast<float>(rank >> 16), -1.F / 500, 50.F); }

}  // namespace blau
