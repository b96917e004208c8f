#pragma once

#include "host/conditions/field_map.hpp"

namespace blau {

/// The curvature of a particle of 1 MeV in 1 T, in 1/mm.
inline constexpr double curvature_per_tesla = 0.299792458;

/// A charged particle on its way along z. tx and ty are dx/dz and dy/dz, and the charge over momentum is in 1/MeV.
struct Trajectory {
  double x = 0;
  double y = 0;
  double z = 0;
  double tx = 0;
  double ty = 0;
  double q_over_p = 0;
};

/// Carries a particle forwards or backwards to `z`, through the field and no material, in equal Runge-Kutta steps of
/// at most `max_step` mm. A particle that curls up comes back with slopes that are huge or not numbers.
Trajectory propagate(const FieldMap& field, Trajectory state, double z, double max_step = 250);

}  // namespace blau
