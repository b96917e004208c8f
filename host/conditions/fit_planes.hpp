#pragma once

#include "device/fit/fit_model.hpp"
#include "host/conditions/geometry.hpp"

namespace blau {

std::shared_ptr<FitModel> make_fit_model(const Geometry& geometry);

}  // namespace blau
