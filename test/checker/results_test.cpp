#include "checker/checker.hpp"
#include "configuration/sequences.hpp"
#include "host/conditions/geometry.hpp"
#include "input/open_events.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

std::vector<RawEvent> sample_events(const std::string& name) {
  const auto source = open_events({sample("lhcb/events/" + name)});
  std::vector<RawEvent> events;
  while (std::optional<RawEvent> event = source->next()) events.push_back(*event);
  return events;
}

TEST(CheckerOfResults, ScoresVeloTracksAlikeAgainstTheTruthOfEitherClustering) {
  SKIP_WITHOUT_SAMPLES();
  // The two files hold the same collisions.
  const std::vector<RawEvent> retina = sample_events("minbias-2018.mdf"),
                              pixels = sample_events("older/superpixel.mdf");
  Checker same, other;
  run_sequence(shipped_sequence("velo"), load_geometry(sample("lhcb/geometry")), retina,
               [&](const Results& results, uint32_t event, size_t position) {
                 same.add(results, event, retina[position]);
                 other.add(results, event, pixels[position]);
               });
  const PhysicsReport report = same.report(), crossed = other.report();
  EXPECT_GT(report.figure("velo/01_velo/efficiency").value, 0.9);
  for (const char* name : {"velo/01_velo/efficiency", "velo/ghost_rate"}) {
    EXPECT_NEAR(crossed.figure(name).value, report.figure(name).value, 0.01) << name;
  }
  EXPECT_EQ(report.text.find("long_validator"), std::string::npos);
}

}  // namespace
}  // namespace blau::test
