#include "checker/impact_line.hpp"

#include <gtest/gtest.h>

#include "device/event/units.hpp"
#include "input/simulation/random.hpp"

namespace blau::test {
namespace {

TEST(ImpactLine, FindsTheLineThatTheResidualsWereDrawnFrom) {
  simulated::Random random(1, 0);
  std::array<ImpactLine, 2> halves;
  for (size_t track = 0; track < 40000; ++track) {
    const float inverse_pt = 4 * random.uniform();
    halves[track % 2].add(GeV / inverse_pt, (20 + 10 * inverse_pt) * um * static_cast<float>(random.normal()));
  }
  add_to(halves[0], halves[1]);
  PhysicsReport report;
  halves[0].write(report, "");
  EXPECT_NEAR(report.figure("ip_intercept").value, 20 * um, 1 * um);
  EXPECT_NEAR(report.figure("ip_slope").value, 10 * um, 0.7 * um);
}

}  // namespace
}  // namespace blau::test
