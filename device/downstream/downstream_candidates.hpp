#pragma once

// The tables that the steps of the downstream tracking hand on.

#include "device/downstream/downstream_tracks.hpp"
#include "device/ut/ut_hits.hpp"

namespace blau {

/// Indices into UtHits, by layer.
using UtLayerHits = std::array<uint16_t, 4>;

/// A bit for each layer that has no hit, in an event with so many that chance would hardly ever leave one out.
BLAU_DEVICE uint32_t dead_ut_layers(const Rows<UtHit>& hits, const Rows<uint16_t>& index) {
  constexpr uint32_t hits_to_tell = 100;
  if (hits.size() < hits_to_tell) return 0;
  uint32_t dead = 0;
  BLAU_UNROLL
  for (uint32_t layer = 0; layer < UtGeometry::layer_count; ++layer) {
    dead |= index[ut_bin(layer, 0, 0)] == index[ut_bin(layer + 1, 0, 0)] ? 1U << layer : 0;
  }
  return dead;
}

/// The furthest that a line passes beyond the end of one of its strips. Negative if it is within them all.
BLAU_DEVICE float beyond_strips(const TrackState& line, const UtLayerHits& rows, const Rows<UtHit>& hits) {
  float beyond = -infinity;
  BLAU_UNROLL
  for (const uint16_t row : rows) {
    if (row == no_hit) continue;
    const UtHit hit = hits[row];
    beyond = max(beyond, abs(hit.y_middle - line.y_at(hit.z)) - hit.half_height);
  }
  return beyond;
}

/// A SciFi seed, and the three or four UT hits that suit it best.
struct DownstreamMatch {
  uint32_t seed;
  UtLayerHits hits;
  /// In the magnet, from one hit.
  float q_over_p;
  /// The logarithms of the odds that these hits are the seed's, and that the next best are.
  float log_odds, rival_log_odds;
  /// Of free hits around the track, per mm.
  float density;
};

struct DownstreamMatches : Table<DownstreamMatch> {
  static constexpr TableInfo info{.name = "downstream_matches", .typical_rows = 60, .max_rows = max_downstream_tracks};
};

/// A match, fitted.
struct DownstreamCandidate {
  DownstreamTrack track;
  float p_error;
  /// Of the UT hits about the seed's path, and of the seed's own hits.
  float ut_chi2, scifi_chi2;
  /// How far the UT's hits have moved it from the y that the seed expects.
  float y_correction;
  float ghost_probability;
};

/// One row for each match.
struct DownstreamCandidates : Table<DownstreamCandidate> {
  static constexpr TableInfo info{
      .name = "downstream_candidates", .typical_rows = 60, .max_rows = max_downstream_tracks};
};

}  // namespace blau
