#pragma once

#include <algorithm>
#include <cstdint>

namespace blau {

/// One of several stretches that follow one another, and are as nearly equal as can be.
struct Share {
  uint32_t index = 0, count = 1;

  /// Where it starts and ends among so many things.
  uint64_t start(uint64_t total) const { return total / count * index + std::min<uint64_t>(index, total % count); }
  uint64_t end(uint64_t total) const { return Share{index + 1, count}.start(total); }
};

}  // namespace blau
