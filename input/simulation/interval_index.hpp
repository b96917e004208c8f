#pragma once

#include <vector>

#include "stream/math.hpp"

namespace blau::simulated {

/// Finds the few parts of a detector layer that may cover a given x.
class IntervalIndex {
public:
  /// The ends may come in either order.
  void add(uint32_t part, double one_end, double other_end, double margin) {
    const uint32_t last = bin(max(one_end, other_end) + margin);
    for (uint32_t index = bin(min(one_end, other_end) - margin); index <= last; ++index) bins_[index].push_back(part);
  }

  const std::vector<uint32_t>& near(double x) const { return bins_[bin(x)]; }

private:
  static constexpr uint32_t bin_count = 512;
  static constexpr double bin_width = 25;  // mm

  static uint32_t bin(double x) { return to_bin(static_cast<float>(x / bin_width + bin_count / 2.), bin_count); }

  std::vector<std::vector<uint32_t>> bins_{bin_count};
};

}  // namespace blau::simulated
