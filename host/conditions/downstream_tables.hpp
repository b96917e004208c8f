#pragma once

#include "device/downstream/downstream_model.hpp"
#include "device/downstream/fringe_field.hpp"
#include "host/conditions/geometry.hpp"

namespace blau {

std::shared_ptr<DownstreamModel> make_downstream_model(const Geometry& geometry);
std::shared_ptr<FringeField> make_fringe_field(const Geometry& geometry);

}  // namespace blau
