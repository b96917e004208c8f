#pragma once

#include <span>

#include "checker/reconstruction.hpp"
#include "host/event/truth.hpp"

namespace blau {

struct HitCounts {
  uint32_t velo = 0, ut = 0, scifi = 0;

  uint32_t total() const { return velo + ut + scifi; }
};

HitCounts count_hits(std::span<const uint32_t> ids);

/// A track that matches a particle.
struct Match {
  /// Its index among the tracks.
  uint32_t track = 0;
  HitCounts shared;
};

/// How one collection of tracks relates to the particles of its event.
struct Matches {
  /// For each particle, its tracks in their order.
  std::vector<std::vector<Match>> of_particle;
  /// For each track, whether it matches no particle.
  std::vector<bool> is_ghost;
};

/// Matches by Allen's rule: 70% of the track's hits in the VELO and in the SciFi, each on its own, and all but one of
/// those in the UT unless the track has both the others.
Matches match_tracks(std::span<const Reconstruction::Track> tracks, const Truth& truth);

/// For each track, the first true particle that it matches, or null for a ghost.
std::vector<const TrueParticle*> particles_of(std::span<const Reconstruction::Track> tracks, const Truth& truth);

/// Those of a type of track that was not looked for have no members.
struct EventMatches {
  Matches velo, velo_ut, long_tracks, downstream;
};

EventMatches match_event(const Reconstruction& reconstruction, const Truth& truth);

/// For each particle, how many of the track's hits it made.
std::vector<HitCounts> count_shared_hits(const Reconstruction::Track& track, const Truth& truth);

}  // namespace blau
