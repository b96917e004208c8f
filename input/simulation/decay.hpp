#pragma once

#include <vector>

#include "input/simulation/collision.hpp"
#include "input/simulation/random.hpp"

namespace blau::simulated {

/// A particle at the collision point.
Particle make_particle(int32_t pdg_code, const Vector& momentum);

/// The daughters of a decay that is uniform in phase space. They have neither origin nor mother yet.
std::vector<Particle> decay_to(const Particle& mother, const std::vector<int32_t>& daughters, Random& random);

/// The same, for a mode drawn from the table of species.
std::vector<Particle> decay(const Particle& mother, Random& random);

/// Decays each pi0 and eta where it was made, and appends the daughters.
void decay_short_lived(std::vector<Particle>& particles, Random& random);

}  // namespace blau::simulated
