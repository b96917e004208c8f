#pragma once

// Makes the words of the raw tables.

#include <vector>

#include "algorithms/hit_stream.hpp"
#include "algorithms/tracker.hpp"

namespace blau::inline atlas {

/// They may come in any order, and more than once.
std::vector<uint32_t> pack_hit_stream(std::vector<Channel> channels);

/// In MeV, for every cell of the calorimeter.
std::vector<uint32_t> pack_cells(const std::vector<float>& energies);

std::vector<uint32_t> pack_space_points(const std::vector<Position>& points);

}  // namespace blau::inline atlas
