#pragma once

#include <memory>

#include "host/conditions/geometry.hpp"
#include "stream/conditions.hpp"
#include "stream/sequence.hpp"

namespace blau {

/// The geometry's parts, and those tables derived from it and the field that the sequence needs.
Conditions make_conditions(const std::shared_ptr<const Geometry>& geometry, const Sequence& sequence);

}  // namespace blau
