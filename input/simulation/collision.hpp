#pragma once

#include <vector>

#include "input/simulation/vector.hpp"

namespace blau::simulated {

inline constexpr double speed_of_light = 0.299792458;  // mm/ps

/// A particle as it was produced, in mm and MeV.
struct Particle {
  static constexpr int32_t no_mother = -1;

  int32_t pdg_code = 0;
  double mass = 0;
  Vector momentum;
  Vector origin;
  /// Its place in the same list, always before this particle.
  int32_t mother = no_mother;
  /// Its daughters are in the list already, so it is not carried through the detector.
  bool decayed = false;
  /// Part of the decay that the sample is made for.
  bool signal = false;
  /// Proper time until it decayed, in ps.
  double lifetime = 0;
};

inline double energy(const Particle& particle) {
  return sqrt(dot(particle.momentum, particle.momentum) + square(particle.mass));
}

/// Where a particle has come to, in a straight line, at the end of its lifetime.
inline Vector decay_point(const Particle& particle) {
  return particle.origin + (speed_of_light * particle.lifetime / particle.mass) * particle.momentum;
}

/// All that a generator hands to the detector simulation. Origins are relative to the collision point.
/// Particles that can reach the detector, Ks and hyperons among them, may be left undecayed.
using Collision = std::vector<Particle>;

}  // namespace blau::simulated
