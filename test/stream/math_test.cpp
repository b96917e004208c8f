#include "stream/math.hpp"

#include <gtest/gtest.h>

#include <random>

namespace blau {
namespace {

/// The largest error over seeded arguments, drawn evenly from a range.
double worst(double low, double high, auto&& error) {
  std::mt19937 random(1);
  double largest = 0;
  for (int draw = 0; draw < 50000; ++draw) {
    const double size = std::abs(error(static_cast<float>(low + (high - low) * std::ldexp(random(), -32))));
    if (std::isnan(size)) return size;
    largest = std::max(largest, size);
  }
  return largest;
}

TEST(Math, MeetsItsStatedAccuracy) {
  EXPECT_LT(worst(-86, 87, [](float x) { return exp(x) / std::exp(double{x}) - 1; }), 3e-7);
  EXPECT_LT(worst(-100, 87, [](float x) { return log(std::exp(x)) / std::log(double{std::exp(x)}) - 1; }), 3e-7);
  EXPECT_LT(worst(0.5, 2, [](float x) { return log(x) / std::log(double{x}) - 1; }), 3e-7);
  EXPECT_LT(worst(-1000, 1000, [](float x) { return sin_cos(x).sine - std::sin(double{x}); }), 2e-7);
  EXPECT_LT(worst(-1000, 1000, [](float x) { return sin_cos(x).cosine - std::cos(double{x}); }), 2e-7);
  EXPECT_LT(worst(-68, 68, [](float x) { return fast_reciprocal(-std::exp(x)) * -double{std::exp(x)} - 1; }), 2e-5);
  const auto angle_error = [](float angle) {
    const float x = std::cos(angle), y = std::sin(angle);
    return atan2(y, x) - std::atan2(double{y}, double{x});
  };
  EXPECT_LT(worst(-3.14, 3.14, angle_error), 5e-7);
}

TEST(Math, EdgesAreDefined) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_EQ(to_int(nan), 0);
  EXPECT_EQ(to_int(3e9F), std::numeric_limits<int32_t>::max());
  EXPECT_EQ(to_int(-infinity), std::numeric_limits<int32_t>::min());
  EXPECT_EQ(to_int(-1.9F), -1);
  EXPECT_EQ(to_bin(nan, 10), 0);
  EXPECT_EQ(to_bin(1e20F, 10), 9);
  EXPECT_EQ(clamp(nan, 1.F, 2.F), 1);
  EXPECT_EQ(log(0.F), -infinity);
  EXPECT_EQ(exp(-1000.F), 0);
  EXPECT_EQ(atan2(0.F, 0.F), 0);
  EXPECT_LT(ordered_bits(-2), ordered_bits(-1));
  EXPECT_LT(ordered_bits(-1), ordered_bits(0.5F));
}

}  // namespace
}  // namespace blau
