#pragma once

// Tracks, as the pattern recognition and the fits hand them on. All indices count from the event's first row.
// Lengths are in mm, momenta in MeV, and the slopes are tx = dx/dz and ty = dy/dz.

#include <array>

#include "stream/table.hpp"

namespace blau {

/// In place of a hit's index, for a layer in which a track has none.
inline constexpr uint16_t no_hit = 0xFFFF;

inline constexpr uint32_t max_velo_tracks = 12000;
inline constexpr uint32_t max_long_tracks = 4000;

/// A straight line through a point.
struct TrackState {
  float x, y, z, tx, ty;

  BLAU_DEVICE float x_at(float other_z) const { return fma(tx, other_z - z, x); }
  BLAU_DEVICE float y_at(float other_z) const { return fma(ty, other_z - z, y); }
  BLAU_DEVICE float squared_slope() const { return fma(tx, tx, ty * ty); }
};

/// The covariance of a position and its slope. Without a field the two projections do not mix.
struct ProjectionCovariance {
  float position, position_slope, slope;

  /// After a step in z without scattering.
  BLAU_DEVICE ProjectionCovariance moved_by(float step) const {
    const float moved_position_slope = fma(step, slope, position_slope);
    return {fma(step, position_slope + moved_position_slope, position), moved_position_slope, slope};
  }
};

/// Its hits are the rows first_hit to first_hit + hit_count of VeloTrackHits.
struct VeloTrack {
  uint32_t first_hit, hit_count;
};

struct VeloTracks : Table<VeloTrack> {
  static constexpr TableInfo info{.name = "velo_tracks", .typical_rows = 500, .max_rows = max_velo_tracks};
};

/// Indices into VeloHits: at least three for each track, in order of rising z.
struct VeloTrackHits : Table<uint16_t> {
  static constexpr TableInfo info{.name = "velo_track_hits", .typical_rows = 4000, .max_rows = 100000};
};

/// A VELO track where it comes closest to the beam line.
struct BeamState {
  TrackState state;
  ProjectionCovariance x_covariance, y_covariance;
  float chi2;
  /// It flies away from the spectrometer, towards negative z.
  uint32_t is_backward;
};

/// One row for each VELO track, fitted without knowing its momentum.
struct VeloBeamStates : Table<BeamState> {
  static constexpr TableInfo info{.name = "velo_beam_states", .typical_rows = 500, .max_rows = max_velo_tracks};
};

/// One row for each VELO track: the line along which it leaves its hit of highest z.
struct VeloEndStates : Table<TrackState> {
  static constexpr TableInfo info{.name = "velo_end_states", .typical_rows = 500, .max_rows = max_velo_tracks};
};

/// A VELO track with hits in the UT.
struct UtTrack {
  uint32_t velo_track;
  /// Indices into UtHits, by layer.
  std::array<uint16_t, 4> hits;
  /// From the weak field before the UT, so good to about 20%.
  float q_over_p;
  float chi2;
  /// The fitted line in the middle of the UT.
  TrackState state;
  /// The logarithm of the odds that the hits are the track's own, and not there by chance.
  float log_odds;
};

/// At most one for each VELO track, in their order.
struct UtTracks : Table<UtTrack> {
  static constexpr TableInfo info{.name = "ut_tracks", .typical_rows = 200, .max_rows = max_velo_tracks};
};

/// A track through the magnet.
struct LongTrack {
  uint32_t velo_track;
  /// Indices into UtHits and SciFiHits, by layer.
  std::array<uint16_t, 4> ut_hits;
  std::array<uint16_t, 12> scifi_hits;
  /// At the track's origin, before it lost energy.
  float q_over_p;
  /// The line along which it leaves the SciFi.
  TrackState end_state;
  /// The logarithm of the odds that it is real, as the pattern recognition sees them.
  float score;
};

struct LongTracks : Table<LongTrack> {
  static constexpr TableInfo info{.name = "long_tracks", .typical_rows = 150, .max_rows = max_long_tracks};
};

/// One row for each long track: 1 if it passes the muon identification.
struct MuonTags : Table<uint8_t> {
  static constexpr TableInfo info{.name = "muon_tags", .typical_rows = 150, .max_rows = max_long_tracks};
};

/// One row for each long track, from 0 to 1.
struct MuonProbabilities : Table<float> {
  static constexpr TableInfo info{.name = "muon_probabilities", .typical_rows = 150, .max_rows = max_long_tracks};
};

/// One row for each long track, from 0 to 1.
struct GhostProbabilities : Table<float> {
  static constexpr TableInfo info{.name = "ghost_probabilities", .typical_rows = 150, .max_rows = max_long_tracks};
};

}  // namespace blau
