#pragma once

#include "device/tracking/forward_model.hpp"
#include "host/conditions/geometry.hpp"

namespace blau {

/// Sends trajectories through the field, and fits the model to them.
std::shared_ptr<ForwardModel> make_forward_model(const Geometry& geometry);

}  // namespace blau
