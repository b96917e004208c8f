#pragma once

#include <vector>

#include "input/simulation/collision.hpp"
#include "input/simulation/flight.hpp"
#include "input/simulation/material.hpp"
#include "input/simulation/random.hpp"

namespace blau::simulated {

/// Multiple scattering: a Gaussian core, and a tail of single wide-angle scatters.
void scatter(Flight& flight, double radiation_lengths, Random& random);

/// False if the particle has stopped.
bool lose_energy(Flight& flight, double loss);

/// All that happens in a thin layer. Appends the particles that are born there. False if the flight ends.
bool pass_through(Flight& flight, const Material& material, std::vector<Particle>& particles, Random& random);

/// Appends the daughters of a decay at the present position.
void decay_in_flight(const Flight& flight, std::vector<Particle>& particles, Random& random);

}  // namespace blau::simulated
