#pragma once

#include <vector>

#include "host/event/truth.hpp"
#include "input/simulation/collision.hpp"
#include "input/simulation/crossing.hpp"

namespace blau::simulated {

/// Hit by hit, in order of plane. A hit may name a particle more than once.
struct TrueHits {
  std::vector<TrueHit> velo, ut, scifi;
};

/// The truth about the particles that left hits, with LHCb's flags. A particle's key is its place in the list.
Truth make_truth(const std::vector<Particle>& particles, const std::vector<Vector>& collision_points, TrueHits hits);

}  // namespace blau::simulated
