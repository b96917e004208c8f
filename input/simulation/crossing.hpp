#pragma once

#include <vector>

#include "input/simulation/vector.hpp"

namespace blau::simulated {

/// A charged particle passing through a sensitive plane.
struct Crossing {
  /// Its place in the event's list of particles.
  uint32_t particle;
  /// The VELO sensor, the UT or SciFi layer, or the muon station.
  uint32_t plane;
  Vector position;
  /// Of length 1.
  Vector direction;

  Vector at(double z) const { return position + ((z - position.z) / direction.z) * direction; }
};

struct Crossings {
  std::vector<Crossing> velo, ut, scifi, muon;
};

/// Says that a particle contributed to a hit.
struct TrueHit {
  uint32_t particle;
  uint32_t plane;
  uint32_t lhcb_id;
};

}  // namespace blau::simulated
