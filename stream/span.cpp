#include "stream/span.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace blau {

void fail_bounds_check(uint32_t index, uint32_t size) {
  throw std::out_of_range(fmt::format("index {} is out of bounds for size {}", index, size));
}

}  // namespace blau
