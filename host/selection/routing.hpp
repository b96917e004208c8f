#pragma once

#include "host/selection/menu.hpp"

namespace blau {

/// The numbers of the lines whose whole names match the pattern. Throws an Error if it is no pattern.
std::vector<size_t> routed_lines(const RoutingBit& routing, const std::vector<std::string>& line_names);

}  // namespace blau
