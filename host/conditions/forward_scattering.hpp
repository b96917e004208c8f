#pragma once

#include <vector>

#include "device/tracking/forward_model.hpp"

namespace blau {

/// Momentum times the width of the kink in one radiation length.
inline constexpr double scattering_constant = 13.6 * MeV;

/// The thickness is in radiation lengths, effective ones for the Gaussian core.
struct Scatterer {
  double z, thickness;
};

/// What lies after the last VELO hits, in order of z. It follows the material of Blau's simulation.
std::vector<Scatterer> material_of(const ForwardModel& model);

/// Works out what the material and the resolutions do to a track. The model's planes and layers must be set.
void add_scattering(ForwardModel& model);

}  // namespace blau
