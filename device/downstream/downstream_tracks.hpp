#pragma once

// Tracks of particles that were made after the VELO, and the V0s that they come from.

#include "device/event/candidates.hpp"

namespace blau {

inline constexpr uint32_t max_downstream_tracks = max_long_tracks;

/// A track in the UT and the SciFi.
struct DownstreamTrack {
  /// Indices into UtHits and SciFiHits, by layer.
  std::array<uint16_t, 4> ut_hits;
  std::array<uint16_t, 12> scifi_hits;
  /// As it enters the UT. Never 0.
  float q_over_p;
  /// Its tangent in the middle of the UT, had it not scattered there.
  TrackState state;
  ProjectionCovariance x_covariance, y_covariance;
};

struct DownstreamTracks : Table<DownstreamTrack> {
  static constexpr TableInfo info{.name = "downstream_tracks", .typical_rows = 40, .max_rows = max_downstream_tracks};
};

/// One row for each downstream track. Its state is in the middle of the UT, and its impact parameter is that of its
/// path continued back through the fringe field.
struct DownstreamParticles : Table<Particle> {
  static constexpr TableInfo info{
      .name = "downstream_particles", .typical_rows = 40, .max_rows = max_downstream_tracks};
};

/// Their daughters are indices into DownstreamParticles.
struct DownstreamPairs : Table<TrackPair> {
  static constexpr TableInfo info{.name = "downstream_pairs", .typical_rows = 60, .max_rows = 30000};
};

}  // namespace blau
