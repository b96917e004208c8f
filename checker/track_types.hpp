#pragma once

#include <span>

#include "checker/matching.hpp"

namespace blau {

/// Particles for which an efficiency is given. All have 2 < η < 5.
struct Category {
  /// Conditions, to be joined with |. Electrons are left out unless `signal` or `electron` is there.
  enum Needs : uint32_t {
    velo = 1,
    no_velo = 2,
    ut = 4,
    scifi = 8,
    is_long = 16,
    not_long = 32,
    strange = 64,
    beauty = 128,
    signal = 256,
    electron = 512,
    positive = 1024,
    negative = 2048,
    is_downstream = 4096,
    from_ks = 8192,
    from_lambda = 16384,
  };

  const char* name;
  uint32_t needs;
  float min_p = 0, min_pt = 0;

  bool holds(const TrueParticle& particle) const;
};

/// What differs between the reports on the types of track.
struct TrackType {
  /// Starts the names of its figures, and of its report.
  const char* name;
  std::span<const Category> categories;
  /// The detector whose hits count for the hit efficiency.
  uint32_t HitCounts::* shared_hits;
  std::vector<uint32_t> TrueParticle::* true_hits;
  /// Whether its momentum comes from the magnet, and is precise enough to cut on.
  bool has_precise_momentum = false;
  /// If not, its momentum is judged on particles without VELO hits too, and UT hits count for its hit efficiency.
  bool has_velo = true;
};

extern const TrackType velo_track_type, velo_ut_track_type, long_track_type, downstream_track_type;

}  // namespace blau
