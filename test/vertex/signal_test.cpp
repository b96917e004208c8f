// Simulated decays, through the whole reconstruction.

#include <gtest/gtest.h>

#include "checker/checker.hpp"
#include "configuration/sequences.hpp"
#include "device/event/units.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "support/pipeline.hpp"

namespace blau::test {
namespace {

PhysicsReport check_signal(const std::string& sample, uint32_t count, double pileup) {
  const auto geometry = nominal_geometry();
  const Simulation simulation(*geometry, {.sample = sample, .pileup = pileup});
  std::vector<RawEvent> events;
  for (uint32_t number = 1; number <= count; ++number) events.push_back(simulation.simulate(number));
  Sequence sequence = shipped_sequence("hlt1_pp_forward");
  while (sequence.steps.back().name != "make_track_pairs") sequence.steps.pop_back();
  Checker checker;
  run_sequence(sequence, geometry, events, [&](const Results& results, uint32_t event, size_t position) {
    checker.add(results, event, events[position]);
  });
  return checker.report();
}

void expect_peak(const PhysicsReport& report, const std::string& decay, double widest) {
  const Figure &mass = report.figure(decay + "/mass_resolution"), &pull = report.figure(decay + "/z_pull");
  EXPECT_LT(mass.value, widest);
  EXPECT_NEAR(report.figure(decay + "/mass_ratio").value, 1, 0.002);
  EXPECT_NEAR(pull.value, 1, 0.15 + 2 * pull.uncertainty);
}

TEST(Signal, D0PeaksAtItsMass) { expect_peak(check_signal("d0_kpi", 400, 0), "decay/d0", 12 * MeV); }

TEST(Signal, JpsiPeaksAtItsMassAndItsMuonsAreIdentified) {
  const PhysicsReport report = check_signal("bs_jpsiphi", 150, 3);
  expect_peak(report, "decay/jpsi", 22 * MeV);
  const Figure& efficiency = report.figure("muon/P>5GeV/efficiency");
  EXPECT_GT(efficiency.value + 2 * efficiency.uncertainty, 0.95);
  EXPECT_LT(report.figure("muon/P>5GeV/misidentification_rate").value, 0.03);
}

TEST(Signal, MomentaAndImpactParametersAreAsPreciseAsLhcbs) {
  const PhysicsReport report = check_signal("minbias", 40, 7.6);
  EXPECT_LT(report.figure("long/momentum_resolution").value, 0.0047);
  EXPECT_NEAR(report.figure("long/momentum_pull").value, 1, 0.15);
  EXPECT_NEAR(report.figure("long/chi2_per_dof").value, 1.2, 0.2);
  EXPECT_LT(report.figure("long/ip_intercept").value, 15 * um);
  EXPECT_LT(report.figure("long/ip_slope").value, 29 * um);
  for (const std::string axis : {"x", "y"}) {
    EXPECT_NEAR(report.figure("long/ip_" + axis + "_pull").value, 1, 0.2);
  }
}

}  // namespace
}  // namespace blau::test
