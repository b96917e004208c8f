#pragma once

#include <vector>

#include "stream/describe.hpp"

namespace blau {

/// Every algorithm that was compiled in.
std::vector<const AlgorithmInfo*> compiled_algorithms();

}  // namespace blau
