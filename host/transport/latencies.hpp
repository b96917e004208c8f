#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace blau {

/// A histogram of times from 0.1 ms to 105 s, in bins that are 4% wide. The first and last also hold what lies beyond.
struct Latencies {
  static constexpr size_t bins_per_doubling = 16, bins = 20 * bins_per_doubling;
  static constexpr double shortest_seconds = 1e-4;

  std::array<uint64_t, bins> counts{};
  uint64_t count = 0;
  double sum_seconds = 0;

  static double upper_edge(size_t bin) {
    return shortest_seconds * std::exp2(static_cast<double>(bin + 1) / bins_per_doubling);
  }

  void add(double seconds) {
    const double bin = bins_per_doubling * std::log2(std::max(seconds / shortest_seconds, 1.0));
    ++counts[std::min(static_cast<size_t>(bin), bins - 1)];
    ++count;
    sum_seconds += seconds;
  }

  /// The time within which that share of them lie, or 0 if there are none.
  double quantile(double share) const {
    uint64_t below = 0;
    for (size_t bin = 0; bin < bins && count > 0; ++bin) {
      below += counts[bin];
      if (static_cast<double>(below) >= share * static_cast<double>(count)) return upper_edge(bin);
    }
    return 0;
  }
};

}  // namespace blau
