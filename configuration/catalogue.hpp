#pragma once

#include <vector>

#include "stream/describe.hpp"

namespace blau {

/// Every algorithm that was compiled in, and those of the plugins.
std::vector<const AlgorithmInfo*> compiled_algorithms();

/// What a configuration calls an algorithm or a table, and what the C++ calls it.
struct StructName {
  std::string_view name, in_cpp;
};

std::vector<StructName> algorithm_structs();
std::vector<StructName> table_structs();

}  // namespace blau
