#pragma once

#include <array>

#include "stream/math.hpp"

namespace blau::simulated {

/// Random numbers that are the same on every machine, from the SplitMix64 generator of Steele, Lea and Flood.
///
/// C++ does not fix the order in which operands and arguments are evaluated: draw once per statement, or in braces.
class Random {
public:
  Random(uint64_t seed, uint64_t event_number) : state_(mix(mix(seed) + event_number)) {}

  uint64_t bits() { return mix(state_ += 0x9E3779B97F4A7C15); }

  /// Between 0 and 1, and never either.
  float uniform() { return (static_cast<float>(bits() >> 41) + 0.5F) * 0x1p-23F; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  bool chance(double probability) { return uniform() < probability; }
  /// From 0 to count - 1.
  uint32_t below(size_t count) { return static_cast<uint32_t>(((bits() >> 32) * count) >> 32); }
  int sign() { return chance(0.5) ? 1 : -1; }
  SineAndCosine azimuth() { return sin_cos(2 * pi * uniform()); }
  double exponential() { return -log(uniform()); }

  struct Pair {
    double first, second;
  };

  Pair two_normals() {
    const double radius = sqrt(2 * exponential());
    const SineAndCosine angle = azimuth();
    return {radius * angle.cosine, radius * angle.sine};
  }

  /// Ten times as fast, from a table of 4096 pairs. They end at 4.2 standard deviations.
  Pair quick_normals() {
    const std::array<float, 2> pair = normal_pairs[below(normal_pairs.size())];
    return {pair[0], pair[1]};
  }

  /// From the same table, so it ends at 9.
  double quick_exponential() {
    const Pair pair = quick_normals();
    return (square(pair.first) + square(pair.second)) / 2;
  }

  double normal() { return two_normals().first; }

  /// The sum of `shape` exponentials, so its mean is `shape`.
  double gamma(int shape) {
    double sum = 0;
    for (int term = 0; term < shape; ++term) sum += exponential();
    return sum;
  }

  /// Takes time in proportion to the mean, as does whatever is then made that many times.
  uint32_t poisson(double mean) {
    // A small mean mostly gives 0, which then needs no logarithm.
    const float first = uniform();
    if (first < 1 - mean) return 0;
    uint32_t count = 0;
    for (double time = -log(first); time < mean; time += exponential()) ++count;
    return count;
  }

private:
  using NormalPairs = std::array<std::array<float, 2>, 4096>;
  static const NormalPairs normal_pairs;

  static uint64_t mix(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
    return value ^ (value >> 31);
  }

  uint64_t state_;
};

}  // namespace blau::simulated
