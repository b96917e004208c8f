#include "checker/decay_scores.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace blau::test {
namespace {

/// Eleven J/psi whose muons are mirror images about the beam, measured 1% too hard and 0.1 to 1.1 mm too far on.
PhysicsReport check_decays(const std::function<void(TrueParticle&)>& change_second_muon) {
  constexpr float pt = 1544.84F, slope = 0.05F;
  TrueParticle muon{.key = 1, .pdg_code = 13, .pt = pt, .eta = std::asinh(1 / slope), .z = 20, .mother_pdg_code = 443};
  Truth truth{{muon, muon}};
  truth.particles[1].key = 2;
  truth.particles[1].phi = std::acos(-1.F);
  change_second_muon(truth.particles[1]);
  constexpr double px = 1.01 * pt, pz = px / slope;
  const Matches matches{{{{.track = 0}}, {{.track = 1}}}, {false, false}};

  DecayScores all;
  for (int decay = 1; decay <= 11; ++decay) {
    DecayScores one;
    one.add({{{0, 1, 20 + 0.1F * static_cast<float>(decay), 0.25F, {{{px, 0, pz}, {-px, 0, pz}}}}}}, truth, matches);
    add_to(all, one);
  }
  PhysicsReport report;
  all.write(report);
  return report;
}

TEST(DecayScores, MeasuresTheMassAndTheVertex) {
  const PhysicsReport report = check_decays([](TrueParticle& /*muon*/) {});
  EXPECT_THAT(report.text, testing::ContainsRegex("J/psi -> mu mu mass[^\n]*median \\+30\\.[789]"));
  EXPECT_NEAR(report.figure("decay/jpsi/mass_ratio").value, 1.00995, 5e-5);
  EXPECT_NEAR(report.figure("decay/jpsi/z_resolution").value, 0.37, 0.04);
  EXPECT_NEAR(report.figure("decay/jpsi/z_pull").value, 2 * report.figure("decay/jpsi/z_resolution").value, 0.01);
}

TEST(DecayScores, LeavesOutPairsThatAreNotAWholeDecay) {
  EXPECT_TRUE(check_decays([](TrueParticle& muon) { muon.mother_key = 9; }).figures.empty());
  EXPECT_TRUE(check_decays([](TrueParticle& muon) { muon.pdg_code = 11; }).figures.empty());
  EXPECT_TRUE(check_decays([](TrueParticle& muon) { muon.pt *= 0.9F; }).figures.empty());
}

}  // namespace
}  // namespace blau::test
