#pragma once

#include <vector>

#include "input/simulation/collision.hpp"
#include "input/simulation/crossing.hpp"
#include "input/simulation/material.hpp"
#include "input/simulation/random.hpp"

namespace blau::simulated {

/// Carries each undecayed particle through the field and the planes until it stops, decays or leaves.
/// The particles born on the way are appended, and carried in their turn.
Crossings transport_particles(const Geometry& geometry, const std::vector<Plane>& planes,
                              std::vector<Particle>& particles, Random& random);

}  // namespace blau::simulated
