#pragma once

#include "device/seeding/seeding_model.hpp"
#include "host/conditions/geometry.hpp"

namespace blau {

std::shared_ptr<SeedingModel> make_seeding_model(const Geometry& geometry);

}  // namespace blau
