#pragma once

#include <vector>

#include "input/simulation/vector.hpp"

namespace blau::simulated {

/// In place of a particle, for noise and spill-over.
inline constexpr uint32_t no_particle = ~0U;

/// A charged particle passing through a sensitive plane.
struct Crossing {
  /// Its place in the event's list of particles.
  uint32_t particle;
  /// The VELO sensor, the UT or SciFi layer, or the muon station.
  uint32_t plane;
  Vector position;
  /// Of length 1.
  Vector direction;

  Vector at(double z) const { return along_line(position, direction, z); }
};

/// A particle, charged or not, that reaches the front of the calorimeters.
struct Impact {
  int32_t pdg_code;
  double mass;
  double momentum;
  Vector position;
  /// Of length 1.
  Vector direction;

  Vector at(double z) const { return along_line(position, direction, z); }
};

struct Crossings {
  std::vector<Crossing> velo, ut, scifi, muon;
  std::vector<Impact> ecal;
};

/// Says that a particle contributed to a hit.
struct TrueHit {
  uint32_t particle;
  uint32_t plane;
  uint32_t lhcb_id;
};

}  // namespace blau::simulated
