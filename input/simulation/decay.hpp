#pragma once

#include <vector>

#include "input/simulation/collision.hpp"
#include "input/simulation/random.hpp"

namespace blau::simulated {

/// A particle at the collision point, with a mass drawn from its line shape.
Particle make_particle(int32_t pdg_code, const Vector& momentum, Random& random);

/// The daughters of a decay that is uniform in phase space. They have neither origin nor mother yet.
std::vector<Particle> decay_to(const Particle& mother, const std::vector<int32_t>& daughters, Random& random);

/// The same, for a mode drawn from the table of species.
std::vector<Particle> decay(const Particle& mother, Random& random);

/// Lets particles[mother] fly straight for a random lifetime, and appends the daughters where it ends.
void append_decay(std::vector<Particle>& particles, size_t mother, std::vector<Particle> daughters, Random& random);

/// Decays every particle from `first` on that is too short-lived to reach the detector, and so on for its daughters.
void decay_short_lived(std::vector<Particle>& particles, size_t first, Random& random);

}  // namespace blau::simulated
