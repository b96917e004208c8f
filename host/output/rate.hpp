#pragma once

#include <cmath>
#include <cstdint>

namespace blau {

/// How often a line would fire in the experiment. It means that only for minimum-bias events.
struct Rate {
  static constexpr double crossings_per_second = 30e6;

  /// The events must be distinct, or the binomial error comes out too small.
  Rate(uint64_t fired, uint64_t events) {
    if (events == 0) return;
    const double share = static_cast<double>(fired) / static_cast<double>(events);
    hertz = crossings_per_second * share;
    error = crossings_per_second * std::sqrt(share * (1 - share) / static_cast<double>(events));
  }

  double hertz = 0, error = 0;
};

}  // namespace blau
