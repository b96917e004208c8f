#pragma once

#include "device/tracking/forward_model.hpp"

namespace blau {

/// Works out what the material and the resolutions do to a track. The model's planes and layers must be set.
void add_scattering(ForwardModel& model);

}  // namespace blau
