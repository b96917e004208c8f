#include "checker/mass_peak.hpp"

#include <gtest/gtest.h>

#include "input/simulation/random.hpp"

namespace blau {
namespace {

/// On a background that rises in a straight line.
MassPeak histogram(uint64_t seed, int signal, double mass) {
  simulated::Random random(seed, 1);
  MassPeak peak(55, 215);
  for (int entry = 0; entry < 10000; ++entry) peak.add(300 * sqrt(random.uniform()));
  for (int entry = 0; entry < signal; ++entry) peak.add(mass + 10 * random.quick_normals().first);
  return peak;
}

TEST(MassPeak, FindsAKnownPeakWithinItsUncertainty) {
  constexpr int trials = 12;
  double squared_pulls = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const double mass = 120 + 3 * trial;
    const MassPeak::Fit fit = histogram(trial, 1500, mass).fit().value_or(MassPeak::Fit{});
    EXPECT_NEAR(fit.width, 10, 3 * fit.width_uncertainty);
    EXPECT_LT(fit.width_uncertainty, 1);
    EXPECT_NEAR(fit.signal, 1500, 350);
    squared_pulls += square((fit.mass - mass) / fit.mass_uncertainty);
  }
  EXPECT_NEAR(sqrt(squared_pulls / trials), 1, 0.5);
}

TEST(MassPeak, FindsNoneInBackgroundOrInNothing) {
  EXPECT_FALSE(histogram(1, 0, 0).fit());
  EXPECT_FALSE(MassPeak(55, 215).fit());
}

}  // namespace
}  // namespace blau
