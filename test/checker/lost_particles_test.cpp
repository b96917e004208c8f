#include "checker/lost_particles.hpp"

#include <gmock/gmock.h>

#include "checker/checker.hpp"
#include "configuration/sequences.hpp"
#include "host/event/truth_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "stream/error.hpp"
#include "support/pipeline.hpp"

namespace blau::test {
namespace {

using testing::HasSubstr;

/// A shipped sequence, as far as its last search for tracks.
Sequence tracking_of(std::string_view name) {
  Sequence sequence = shipped_sequence(name);
  sequence.steps.erase(std::ranges::find(sequence.steps, "fit_long_tracks", &Step::name), sequence.steps.end());
  return sequence;
}

struct Outcome {
  /// Of the particles of all events, one event after another.
  std::vector<std::string_view> stages;
  PhysicsReport report;
};

class LostParticles : public testing::Test {
protected:
  Outcome run(std::string_view name, const std::vector<std::string>& assignments = {}) const {
    Sequence sequence = tracking_of(name);
    for (const std::string& assignment : assignments) sequence.set(assignment);
    Checker checker;
    std::vector<std::string_view> stages;
    run_sequence(sequence, conditions_, events_, [&](const Results& results, uint32_t event, size_t position) {
      const auto more = stages_that_lost(results, event, decode_truth(events_[position]).value());
      stages.insert(stages.end(), more.begin(), more.end());
      Checker part;
      part.add(results, event, events_[position]);
      checker.merge(part);
    });
    return {stages, checker.report()};
  }

  /// Of the particles that were found before and are lost now, at least four in five must be blamed on the step.
  static void expect_blame(const Outcome& before, const Outcome& now, const std::string& step) {
    Ratio blamed;
    for (size_t particle = 0; particle < now.stages.size(); ++particle) {
      if (before.stages[particle].empty() && !now.stages[particle].empty())
        blamed.count(now.stages[particle].starts_with(step + ":"));
    }
    EXPECT_GT(blamed.denominator, 10) << step;
    EXPECT_GE(blamed.value(), 0.8) << step;
    expect_balance(now.report);
  }

  void break_each(std::string_view sequence, const std::vector<std::string>& assignments) const {
    const Outcome whole = run(sequence);
    for (const std::string& assignment : assignments) {
      expect_blame(whole, run(sequence, {assignment}), assignment.substr(0, assignment.find('.')));
    }
  }

  static void expect_balance(const PhysicsReport& report) {
    for (const auto& [category, losses] : report.losses) {
      const Figure& efficiency = report.figure(category + "/efficiency");
      auto particles = static_cast<uint64_t>(efficiency.numerator);
      for (const auto& loss : losses) particles += loss.second;
      EXPECT_EQ(particles, efficiency.denominator) << category;
    }
  }

  void drop_banks(BankType type) {
    for (RawEvent& event : events_) std::erase_if(event.banks, [&](const RawBank& bank) { return bank.type == type; });
  }

  std::shared_ptr<const Geometry> geometry_ = nominal_geometry();
  Conditions conditions_ = make_conditions(geometry_, tracking_of("hlt1_pp_default"));
  std::vector<RawEvent> events_ = simulate_events(*geometry_, 3);
};

TEST_F(LostParticles, MoveToTheStepThatIsBroken) {
  break_each("hlt1_pp_forward",
             {"find_velo_tracks.max_miss=0.01", "find_ut_tracks.min_pt=1000", "plan_forward_searches.min_prior=50",
              "plan_forward_searches.min_p=20000", "find_forward_seeds.tolerance=0", "fit_forward_seeds.hit_window=0.2",
              "choose_long_tracks.min_score=50"});
  break_each("hlt1_pp_matching_no_ut",
             {"list_free_scifi_hits.max_hits=0", "find_scifi_pairs.min_p=100000", "fit_scifi_pairs.max_chi2=0",
              "find_scifi_heights.max_window_hits=1", "fit_scifi_heights.hit_window=0.2",
              "choose_scifi_seeds.min_score=50", "match_scifi_seeds.min_score=50"});
  break_each("hlt1_pp_default", {"global_event_cut.max_scifi_clusters=1", "find_downstream_hits.window=0",
                                 "choose_downstream_tracks.max_ghost_probability=0"});
}

TEST_F(LostParticles, MoveToTheDecoderOfMissingBanks) {
  const Outcome whole = run("hlt1_pp_default");
  drop_banks(BankType::scifi);
  expect_blame(whole, run("hlt1_pp_default"), "decode_scifi");
  drop_banks(BankType::velo_clusters);
  drop_banks(BankType::velo_pixels);
  expect_blame(whole, run("hlt1_pp_default"), "decode_velo_clusters");
}

TEST_F(LostParticles, BlameTheWayThatCameNearer) {
  // The lead-lead sequence has both ways, and no downstream tracks to be lost with the seeding.
  expect_blame(run("hlt1_pp_forward"),
               run("hlt1_PbPb", {"choose_long_tracks.min_score=50", "list_free_scifi_hits.max_hits=0"}),
               "choose_long_tracks");
  expect_blame(run("hlt1_pp_matching"),
               run("hlt1_pp_default", {"plan_forward_searches.min_prior=50", "choose_scifi_seeds.min_score=50"}),
               "choose_scifi_seeds");
}

TEST_F(LostParticles, AddUpWithTheFoundInEverySequenceAndNameItsSteps) {
  for (const ShippedSequence& shipped : shipped_sequences()) {
    SCOPED_TRACE(shipped.name);
    const Sequence sequence = tracking_of(shipped.name);
    const Outcome outcome = run(shipped.name);
    EXPECT_EQ(outcome.report.losses.size(), 2 * sequence.uses("long_tracks") + sequence.uses("downstream_tracks"));
    expect_balance(outcome.report);
    for (const std::string_view stage : outcome.stages) {
      const std::string_view step = stage.substr(0, stage.find(':'));
      if (step.empty() || step == "detector") continue;
      EXPECT_NE(std::ranges::find(sequence.steps, step, &Step::name), sequence.steps.end()) << stage;
    }
  }
}

TEST_F(LostParticles, AreListedOnlyForAFewEvents) {
  EXPECT_THAT(run("forward", {"choose_long_tracks.min_score=50"}).report.text,
              testing::ContainsRegex("Lost in event [0-9]+:3\n[^\n]*pT[^\n]*\n[^\n]* long +choose_long_tracks"));
  events_.resize(LossCounts::most_listed_events + 1, events_.front());
  EXPECT_THAT(run("forward").report.text,
              testing::AllOf(HasSubstr("by the stage that lost"), Not(HasSubstr("Lost in event"))));
}

}  // namespace
}  // namespace blau::test
