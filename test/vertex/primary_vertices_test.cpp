#include <gtest/gtest.h>

#include "checker/checker.hpp"
#include "configuration/sequences.hpp"
#include "device/event/units.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"
#include "vertex/toy_event.hpp"

namespace blau::test {
namespace {

void expect_at(const PrimaryVertex& vertex, const Vector3& truth) {
  EXPECT_NEAR(vertex.position.x, truth.x, 4 * sqrt(vertex.covariance.xx));
  EXPECT_NEAR(vertex.position.y, truth.y, 4 * sqrt(vertex.covariance.yy));
  EXPECT_NEAR(vertex.position.z, truth.z, 4 * sqrt(vertex.covariance.zz));
  EXPECT_LT(sqrt(vertex.covariance.zz), 0.5 * mm);
}

void expect_found(const BeamLine& beam, const std::vector<std::pair<float, uint32_t>>& z_and_tracks) {
  ToyEvent event(1);
  event.beam = beam;
  const auto position_at = [&](float z) { return Vector3{beam.x + 0.02F, beam.y - 0.03F, z}; };
  for (const auto& [z, tracks] : z_and_tracks) event.add_collision(position_at(z), tracks);
  const ToyResult result = event.reconstruct();
  ASSERT_EQ(result.vertices.size(), z_and_tracks.size());
  for (size_t index = 0; index < z_and_tracks.size(); ++index) {
    const auto [z, tracks] = z_and_tracks[index];
    expect_at(result.vertices[index], position_at(z));
    EXPECT_NEAR(result.vertices[index].tracks, tracks, 2 + 0.3 * tracks);
  }
}

TEST(FindPrimaryVertices, PartsCloseCollisionsAndKeepsSmallOnes) { expect_found({}, {{-80, 6}, {10, 80}, {13, 30}}); }

TEST(FindPrimaryVertices, FollowsAShiftedBeamLine) { expect_found({1.1F, -0.7F}, {{-80, 6}, {10, 80}, {13, 30}}); }

TEST(FindPrimaryVertices, ReachesTheGasCell) { expect_found({}, {{-450, 20}, {0, 30}}); }

TEST(FindPrimaryVertices, FindsFarMoreThanUsualInOrder) {
  std::vector<std::pair<float, uint32_t>> collisions(70);
  for (size_t index = 0; index < collisions.size(); ++index) collisions[index] = {7.1F * index - 250, 30};
  expect_found({}, collisions);
}

TEST(FindPrimaryVertices, NeedsTracks) {
  expect_found({}, {});
  ToyEvent event(1);
  event.add_collision({}, 2);
  EXPECT_TRUE(event.reconstruct().vertices.empty());
}

TEST(FindPrimaryVertices, DoesNotTakeADecayForACollision) {
  ToyEvent event(2);
  event.add_collision({}, 60);
  for (const Vector3& pt : {Vector3{900, 700}, Vector3{-800, 900}, Vector3{1200, -600}, Vector3{-600, -1000}}) {
    event.add_long_track({0.07F, 0, 5}, pt + Vector3{0, 0, 15 * GeV}, 1);
  }
  const ToyResult result = event.reconstruct();
  ASSERT_EQ(result.vertices.size(), 1);
  expect_at(result.vertices[0], {});
  EXPECT_EQ(event.reconstruct({"find_primary_vertices.max_decay_tracks=0"}).vertices.size(), 2);
}

PhysicsReport check(const std::shared_ptr<const Geometry>& geometry, const std::vector<RawEvent>& events) {
  Checker checker;
  run_sequence(shipped_sequence("pv"), geometry, events, [&](const Results& results, uint32_t event, size_t position) {
    checker.add(results, event, events[position]);
  });
  return checker.report();
}

/// Each within two standard errors.
void expect_targets_met(const PhysicsReport& report) {
  const Figure &efficiency = report.figure("pv/all/efficiency"), &false_rate = report.figure("pv/false_rate");
  EXPECT_GT(efficiency.value + 2 * efficiency.uncertainty, 0.93);
  EXPECT_LT(false_rate.value - 2 * false_rate.uncertainty, 0.02);
  for (const char* name : {"pv/x_pull", "pv/y_pull", "pv/z_pull", "velo/ip_x_pull", "velo/ip_y_pull"}) {
    EXPECT_NEAR(report.figure(name).value, 1, 0.1 + 2 * report.figure(name).uncertainty) << name;
  }
  EXPECT_LT(report.figure("pv/x_resolution").value, 20 * um);
  EXPECT_LT(report.figure("pv/z_resolution").value, 130 * um);
}

TEST(FindPrimaryVertices, MeetsItsTargetsOnSimulation) {
  const auto geometry = nominal_geometry();
  expect_targets_met(check(geometry, simulate_events(*geometry, 80)));
}

TEST(FindPrimaryVertices, MeetsItsTargetsOnLhcbEvents) {
  SKIP_WITHOUT_SAMPLES();
  std::vector<RawEvent> events = read_events(sample("lhcb/events/minbias-2018.mdf"));
  for (RawEvent& event : read_events(sample("lhcb-extra/tracking-2018.mdf"))) events.push_back(std::move(event));
  expect_targets_met(check(load_geometry(sample("lhcb/geometry")), events));
}

}  // namespace
}  // namespace blau::test
