#pragma once

// What a count of events would be in the experiment. It means that only for minimum-bias events. The events must be
// distinct. If they share collisions, each met several times, they are worth that many times fewer.

#include <cmath>

#include "host/run/run_counts.hpp"

namespace blau {

inline constexpr double crossings_per_second = 30e6;

/// Of events or of bytes, in a second.
struct Rate {
  double value = 0, error = 0;
};

/// From the sum of what each event contributes, and the sum of its squares.
inline Rate rate_of_sum(double sum, double sum_of_squares, const RunCounts& counts) {
  if (counts.events == 0) return {};
  const auto events = static_cast<double>(counts.events);
  const double mean = sum / events, variance = std::max(sum_of_squares / events - mean * mean, 0.0);
  return {crossings_per_second * mean, crossings_per_second * std::sqrt(counts.collision_reuse * variance / events)};
}

inline Rate event_rate(uint64_t fired, const RunCounts& counts) {
  return rate_of_sum(static_cast<double>(fired), static_cast<double>(fired), counts);
}

inline Rate bandwidth(const KeptEvents& kept, const RunCounts& counts) {
  const Rate words = rate_of_sum(static_cast<double>(kept.words), static_cast<double>(kept.squared_words), counts);
  return {4 * words.value, 4 * words.error};
}

}  // namespace blau
