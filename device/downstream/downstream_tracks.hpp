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
  float q_over_p;
};

struct DownstreamTracks : Table<DownstreamTrack> {
  static constexpr TableInfo info{.name = "downstream_tracks", .typical_rows = 40, .max_rows = max_downstream_tracks};
};

/// One row for each downstream track.
struct DownstreamParticles : Table<Particle> {
  static constexpr TableInfo info{
      .name = "downstream_particles", .typical_rows = 40, .max_rows = max_downstream_tracks};
};

/// Their daughters are indices into DownstreamParticles.
struct DownstreamPairs : Table<TrackPair> {
  static constexpr TableInfo info{.name = "downstream_pairs", .typical_rows = 20, .max_rows = 30000};
};

}  // namespace blau
