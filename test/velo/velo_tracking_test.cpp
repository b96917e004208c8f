#include <gmock/gmock.h>

#include "checker/checker.hpp"
#include "configuration/sequences.hpp"
#include "host/event/event_tracks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "input/simulation/velo_banks.hpp"
#include "stream/error.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

void expect_good_tracks(const std::shared_ptr<const Geometry>& geometry, const std::vector<RawEvent>& events,
                        double margin) {
  Checker checker;
  test::run_sequence(
      shipped_sequence("velo"), geometry, events,
      [&](const Results& results, uint32_t event, size_t position) { checker.add(results, event, events[position]); });
  const PhysicsReport report = checker.report();
  EXPECT_GT(report.figure("velo/01_velo/efficiency").value, 0.98 - margin);
  EXPECT_GT(report.figure("velo/02_long/efficiency").value, 0.993 - margin);
  EXPECT_LT(report.figure("velo/ghost_rate").value, 0.015 + margin);
  EXPECT_LT(report.figure("velo/01_velo/clone_rate").value, 0.02 + margin);
}

TEST(VeloTracking, FindsSimulatedParticles) {
  const auto geometry = nominal_geometry();
  expect_good_tracks(geometry, test::simulate_events(*geometry, 30), 0.004);
}

TEST(VeloTracking, MeetsItsTargetsOnLhcbEvents) {
  SKIP_WITHOUT_SAMPLES();
  for (const char* file : {"lhcb/events/minbias-2018.mdf", "lhcb-extra/tracking-2018.mdf", "lhcb-velo/minbias.mdf",
                           "lhcb-velo/bsphiphi.mdf"}) {
    SCOPED_TRACE(file);
    expect_good_tracks(load_geometry(test::sample("lhcb/geometry")), test::read_events(test::sample(file)), 0);
  }
}

TEST(VeloTracking, NarrowsItsWindowsInAHotPatch) {
  simulated::Random random(2, 0);
  std::vector<simulated::RetinaCluster> clusters(1500);
  for (auto& cluster : clusters)
    cluster = {8 * (10 + random.below(3)), 1000 + random.below(128), 500 + random.below(128)};
  EventBuilder builder;
  simulated::add_velo_cluster_banks(builder, clusters);
  const auto totals = test::run_sequence(shipped_sequence("velo"), nominal_geometry(), std::vector{builder.finish()},
                                         [](const Results&, uint32_t, size_t) {});
  EXPECT_EQ(totals, (test::Totals{{"velo_windows_narrowed", 1}}));
}

TEST(VeloTracking, NarrowSeedsStillFindLongParticles) {
  const auto geometry = nominal_geometry();
  const auto events = test::simulate_events(*geometry, 5);
  Sequence sequence = shipped_sequence("velo");
  sequence.step_named("find_velo_tracks").set("busy_hits", 500);
  Checker checker;
  const auto totals = test::run_sequence(
      sequence, geometry, events,
      [&](const Results& results, uint32_t event, size_t position) { checker.add(results, event, events[position]); });
  EXPECT_TRUE(totals.contains("velo_busy"));
  EXPECT_GT(checker.report().figure("velo/02_long/efficiency").value, 0.96);
}

TEST(VeloTracking, RunsTwiceButItsTablesCannotBeMixed) {
  Sequence sequence = shipped_sequence("velo");
  Step second = sequence.step_named("find_velo_tracks");
  second.name = "find_again";
  second.write_to("velo_tracks", "second_tracks");
  second.write_to("velo_track_hits", "second_hits");
  sequence.steps.insert(sequence.steps.end() - 1, second);
  const auto geometry = nominal_geometry();
  test::run_sequence(
      sequence, geometry, test::simulate_events(*geometry, 1), [](const Results& results, uint32_t event, size_t) {
        EXPECT_GT(results.rows<VeloTracks>(event).size(), 0);
        EXPECT_EQ(results.rows<VeloTracks>(event, "second_tracks").size(), results.rows<VeloTracks>(event).size());
      });
  sequence.steps.back().read_from("velo_tracks", "second_tracks");
  EXPECT_THAT([&] { sequence.validate(); }, testing::ThrowsMessage<Error>(testing::HasSubstr("which belongs with it")));
}

TEST(VeloTracking, TracksAmongNoiseAndTiesAreWellFormedAndRepeatable) {
  simulated::Random random(1, 0);
  std::vector<simulated::RetinaCluster> clusters;
  // One small patch in every layer, so that hits line up in many ways and some coincide.
  for (uint32_t count = 0; count < 3000; ++count) {
    clusters.push_back({8 * random.below(26), 1000 + 8 * random.below(20), 500 + 8 * random.below(20)});
  }
  EventBuilder builder;
  simulated::add_velo_cluster_banks(builder, clusters);
  const std::vector<RawEvent> copies(4, builder.finish());

  std::vector<std::vector<std::vector<uint32_t>>> found;
  test::run_sequence(shipped_sequence("velo"), nominal_geometry(), copies,
                     [&](const Results& results, uint32_t event, size_t) {
                       const TrackIds ids = track_ids(results, event);
                       auto& tracks = found.emplace_back();
                       for (uint32_t track = 0; track < ids.velo_tracks.size(); ++track) {
                         const std::vector<uint32_t>& hits = tracks.emplace_back(ids_of(ids, ids.velo_tracks[track]));
                         EXPECT_GE(hits.size(), 3);
                         for (size_t hit = 1; hit < hits.size(); ++hit) {
                           EXPECT_LT(VeloGeometry::sensor_of(hits[hit - 1]), VeloGeometry::sensor_of(hits[hit]));
                         }
                       }
                     });
  EXPECT_GT(found[0].size(), 50);
  EXPECT_THAT(found, testing::Each(found[0]));
}

}  // namespace
}  // namespace blau
