#pragma once

#include "host/conditions/field_map.hpp"
#include "input/simulation/vector.hpp"

namespace blau::simulated {

/// The curvature in 1/mm of a unit charge of 1 MeV in 1 T.
inline constexpr double curvature_per_tesla = 0.299792458;

/// A particle on its way through the detector.
struct Flight {
  /// Its place in the event's list of particles.
  uint32_t particle;
  int32_t pdg_code;
  int charge;
  double mass;
  double momentum;
  Vector position;
  /// Of length 1.
  Vector direction;
  /// The field, in tesla, where it was last looked up.
  Vector field;
  Vector field_position{0, 0, infinity};

  double energy() const { return sqrt(square(momentum) + square(mass)); }
};

/// The longest step that `advance` takes accurately from here.
double longest_step(Flight& flight, const FieldMap& field);

/// Moves the particle by `step` along its path, through the field alone.
void advance(Flight& flight, const FieldMap& field, double step);

}  // namespace blau::simulated
