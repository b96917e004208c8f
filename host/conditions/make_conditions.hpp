#pragma once

#include <memory>

#include "host/conditions/geometry.hpp"
#include "host/network/network_file.hpp"
#include "stream/conditions.hpp"
#include "stream/sequence.hpp"

namespace blau {

/// Adds the geometry's parts, and those networks and tables derived from the geometry that the sequence needs. A
/// network that is there already stays, and one of `networks` takes the place of the shipped one.
Conditions make_conditions(const std::shared_ptr<const Geometry>& geometry, const Sequence& sequence,
                           Conditions conditions = {}, const KernelNetworks& networks = {});

}  // namespace blau
