#pragma once

// What the VELO's track search works with: tracks in the making, and how far they may miss a hit.

#include "device/velo/velo_layer.hpp"

namespace blau {

/// A track that the sweep has finished with. "Outer" is towards higher z, where the sweep came from.
struct alignas(16) VeloCandidate {
  /// The seed's hits, outermost first. Seeds may share them. Later hits belong to one track, and are linked.
  std::array<uint16_t, 3> seed;
  uint16_t last;
  uint32_t hit_count;
  /// The sum over its hits of the squared miss, as a share of the widest tolerance.
  float roughness;
};

/// Every seed, and what became of it.
struct VeloCandidates : Table<VeloCandidate> {
  static constexpr TableInfo info{"velo_candidates", VeloHits::info.typical_rows, VeloHits::info.max_rows};
};

/// For each hit that extended a track, the hit before it.
struct VeloHitLinks : Table<uint16_t> {
  static constexpr TableInfo info{"velo_hit_links", VeloHits::info.typical_rows, VeloHits::info.max_rows};
};

/// There is no field, so a track bends only by scattering, which goes as 1/p. At a given pT that is in proportion to
/// the slope, and so is the tolerance. FindVeloTracks' parameters explain the members.
struct VeloTolerance {
  float hit_tolerance, max_scatter, scatter_per_slope, max_miss, min_radius;

  /// How far the softest track that we look for can miss its line, when it gets to a layer.
  BLAU_DEVICE float at(const VeloLayer& layer, const TrackState& line) const {
    const float slope = fma(0.4F, min(abs(line.tx), abs(line.ty)), max(abs(line.tx), abs(line.ty)));
    const float kink = fma(scatter_per_slope, min(slope, layer.steepest_slope(line)), max_scatter);
    return min(fma(abs(line.z - layer.z()), kink, hit_tolerance), max_miss);
  }

  /// Followed inwards, a track begins at the beam. Beyond it lie the hits of particles that flew the other way.
  BLAU_DEVICE bool meets_beam(const VeloLayer& layer, const TrackState& line) const {
    const float z = layer.z() + VeloLayer::half_depth;
    const float along_radius = fma(line.x_at(z), line.x, line.y_at(z) * line.y);
    return along_radius * abs(along_radius) < square(min_radius) * fma(line.x, line.x, line.y * line.y);
  }
};

}  // namespace blau
