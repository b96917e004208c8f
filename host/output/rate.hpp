#pragma once

#include <cmath>
#include <cstdint>

namespace blau {

/// How often a line would fire in the experiment. It means that only for minimum-bias events.
struct Rate {
  static constexpr double crossings_per_second = 30e6;

  /// The events must be distinct. If they share collisions, each met `reuse` times, they are worth that many times
  /// fewer.
  Rate(uint64_t fired, uint64_t events, double reuse) {
    if (events == 0) return;
    const double share = static_cast<double>(fired) / static_cast<double>(events);
    hertz = crossings_per_second * share;
    error = crossings_per_second * std::sqrt(reuse * share * (1 - share) / static_cast<double>(events));
  }

  double hertz = 0, error = 0;
};

}  // namespace blau
