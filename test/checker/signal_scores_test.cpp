#include "checker/signal_scores.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "host/selection/compiled_menu.hpp"

namespace blau::test {
namespace {

using Candidate = Reconstruction::Candidate;
using Counts = std::pair<double, uint64_t>;

TrueParticle pion(uint32_t key, bool from_signal) {
  TrueParticle particle{.key = key, .pdg_code = 211, .charge = 1, .pt = 1500, .is_long = true};
  particle.from_signal = from_signal;
  particle.mother_key = 99;
  particle.mother_pdg_code = 521;
  for (uint32_t hit = 0; hit < 10; ++hit) particle.scifi_ids.push_back(5U << 28 | key << 8 | hit);
  return particle;
}

Candidate made_of(std::initializer_list<uint32_t> keys) {
  Candidate candidate;
  for (const uint32_t key : keys) candidate.tracks.push_back({pion(key, false).scifi_ids});
  return candidate;
}

class SignalEfficiency : public testing::Test {
protected:
  /// Each event is merged in, as from another thread.
  void add(const std::vector<Reconstruction::FiredLine>& fired) {
    SignalScores one(&menu);
    one.add(fired, truth);
    add_to(scores, one);
  }

  PhysicsReport report() const {
    PhysicsReport result;
    scores.write(result);
    return result;
  }

  Counts counts(const std::string& name) const {
    const Figure figure = report().figure("signal/" + name);
    return {figure.numerator, figure.denominator};
  }

  CompiledMenu menu{.line_names = {"Physics", "Alignment"}, .routing_masks = {1U << 14, 1U << 3}};
  SignalScores scores{&menu};
  Truth truth{{pion(1, true), pion(2, true), pion(3, true), pion(4, false)}};
};

TEST_F(SignalEfficiency, NeedsOneCandidateMadeOnlyOfSignal) {
  add({});
  add({{0, {made_of({1, 2, 4})}}});
  add({{0, {made_of({7, 1})}}, {1, {made_of({3})}}});
  add({{0, {made_of({4, 1}), made_of({1, 2, 3})}}});
  truth.particles = {pion(4, false)};
  add({{0, {made_of({4})}}});

  EXPECT_EQ(counts("Physics/efficiency"), Counts(3, 4));
  EXPECT_EQ(counts("Physics/tos_efficiency"), Counts(1, 4));
  EXPECT_EQ(counts("physics-lines/tos_efficiency"), Counts(1, 4));
  EXPECT_EQ(counts("all-lines/tos_efficiency"), Counts(2, 4));
  const BinnedFigure binned = report().binned.front();
  EXPECT_EQ(binned.name, "signal/Physics/efficiency/pt");
  EXPECT_EQ(binned.ratio.bins()[2].numerator, 3) << "three pions side by side have 4.5 GeV";
}

TEST_F(SignalEfficiency, TakesDownstreamDaughtersOnlyFromAV0) {
  truth.particles[0].is_long = false;
  truth.particles[0].is_downstream = true;
  add({});
  truth.particles[0].mother_pdg_code = -3122;
  add({{0, {made_of({1})}}});
  // What a daughter knocks out of the detector need not be found.
  truth.particles[0].mother_pdg_code = 321;
  add({});
  EXPECT_EQ(counts("Physics/reconstructible/tos_efficiency"), Counts(1, 2));
}

TEST_F(SignalEfficiency, JudgesPhotonsOnlyIfTheTruthListsThem) {
  const auto fire_with = [&](float x, float energy) { add({{0, {{.photons = {{x, 0, 12500, energy}}}}}}); };
  fire_with(1250, 20000);
  EXPECT_ANY_THROW(counts("Physics/tos_efficiency"));

  const float p = std::hypot(2000.F, 20000.F);
  truth.particles.push_back({.key = 5, .pdg_code = 22, .p = p, .pt = 2000, .eta = 3, .from_signal = true});
  fire_with(1260, 21000);
  fire_with(1450, 20000);
  fire_with(1250, 40000);
  EXPECT_EQ(counts("Physics/tos_efficiency"), Counts(1, 4));
}

TEST_F(SignalEfficiency, SaysWhenTheReportsLeftOutCandidates) {
  add({{0, {made_of({1})}, true}});
  EXPECT_THAT(report().text, testing::Not(testing::HasSubstr("more candidates")));
  add({{0, {made_of({4})}, true}});
  EXPECT_THAT(report().text, testing::HasSubstr("In 1 events a line had more candidates"));
}

}  // namespace
}  // namespace blau::test
