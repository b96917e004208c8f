#include <gmock/gmock.h>

#include <algorithm>

#include "checker/checker.hpp"
#include "checker/matching.hpp"
#include "configuration/sequences.hpp"
#include "device/event/tracks.hpp"
#include "device/ut/ut_hits.hpp"
#include "host/conditions/transport.hpp"
#include "host/event/truth_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "input/simulation/ut_banks.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

constexpr const char* efficiency = "veloUT/long_P>3GeV_AND_Pt>0.3GeV/efficiency";

std::shared_ptr<const Geometry> geometry_with_polarity(float polarity) {
  const auto geometry = std::make_shared<Geometry>(*nominal_geometry());
  geometry->polarity = polarity;
  geometry->field = polarity == 0 ? FieldMap() : FieldMap::dipole_model(polarity);
  return geometry;
}

struct Outcome {
  PhysicsReport report;
  /// Measured over true q/p, for the tracks of long particles over 3 GeV, in rising order.
  std::vector<float> ratios;

  double operator[](const char* figure) const { return report.figure(figure).value; }
  float ratio_at(double quantile) const { return ratios.at(static_cast<size_t>(quantile * std::ssize(ratios))); }
};

Outcome track(const std::shared_ptr<const Geometry>& geometry, const std::vector<RawEvent>& events) {
  Checker checker;
  Outcome outcome;
  const auto visit = [&](const Results& results, uint32_t event, size_t position) {
    checker.add(results, event, events[position]);
    const Truth truth = decode_truth(events[position]).value();
    const Matches matches = match_tracks(reconstruction_of(results, event).velo_ut_tracks.value(), truth);
    for (size_t index = 0; index < truth.particles.size(); ++index) {
      const TrueParticle& particle = truth.particles[index];
      if (!particle.is_long || particle.p < 3 * GeV) continue;
      for (const Match& match : matches.of_particle[index]) {
        outcome.ratios.push_back(results.rows<UtTracks>(event)[match.track].q_over_p * particle.p / particle.charge);
      }
    }
  };
  test::Totals totals = test::run_sequence(shipped_sequence("veloUT"), geometry, events, visit);
  totals.erase("velo_windows_narrowed");
  EXPECT_THAT(totals, testing::IsEmpty());
  outcome.report = checker.report();
  std::sort(outcome.ratios.begin(), outcome.ratios.end());
  return outcome;
}

void expect_rough_momenta(const Outcome& outcome) {
  EXPECT_NEAR(outcome.ratio_at(0.5), 1, 0.06);
  EXPECT_LT((outcome.ratio_at(0.84) - outcome.ratio_at(0.16)) / 2, 0.25);
}

TEST(UtTracking, FindsSimulatedParticlesWithEitherPolarity) {
  for (const float polarity : {-1.F, 1.F}) {
    SCOPED_TRACE(polarity);
    const auto geometry = geometry_with_polarity(polarity);
    const Outcome outcome = track(geometry, test::simulate_events(*geometry, 25));
    EXPECT_GT(outcome[efficiency], 0.945);
    EXPECT_GT(outcome["veloUT/08_long_P>5GeV/efficiency"], 0.92);
    EXPECT_LT(outcome["veloUT/ghost_rate"], 0.11);
    expect_rough_momenta(outcome);
  }
}

TEST(UtTracking, FindsHitsButNoMomentumWithTheMagnetOff) {
  const auto geometry = geometry_with_polarity(0);
  const Outcome outcome = track(geometry, test::simulate_events(*geometry, 25));
  EXPECT_GT(outcome[efficiency], 0.93);
  EXPECT_LT(outcome["veloUT/ghost_rate"], 0.12);
  EXPECT_THAT(outcome.ratios, testing::Each(0));
}

TEST(UtTracking, MeetsItsTargetOnLhcbEvents) {
  SKIP_WITHOUT_SAMPLES();
  std::vector<RawEvent> events = test::read_events(test::sample("lhcb/events/minbias-2018.mdf"));
  for (const RawEvent& event : test::read_events(test::sample("lhcb-extra/tracking-2018.mdf"))) events.push_back(event);
  const Outcome outcome = track(load_geometry(test::sample("lhcb/geometry")), events);
  EXPECT_GT(outcome[efficiency], 0.90);
  EXPECT_LT(outcome["veloUT/ghost_rate"], 0.10);
  expect_rough_momenta(outcome);
}

/// The event with other UT hits.
RawEvent with_ut_clusters(const RawEvent& event, const UtGeometry& ut, std::span<const simulated::UtCluster> clusters) {
  EventBuilder builder;
  for (const RawBank& bank : event.banks) {
    if (bank.type != BankType::ut) builder.add(bank);
  }
  simulated::add_ut_banks(builder, ut, clusters);
  return builder.finish();
}

/// Random hits in the sectors near the beam, where they fill the searches' windows and queues.
std::vector<simulated::UtCluster> noise_near_beam(const UtGeometry& ut, uint32_t count) {
  simulated::Random random(count, 0);
  std::vector<simulated::UtCluster> clusters;
  while (clusters.size() < count) {
    const simulated::UtCluster cluster{random.below(UtGeometry::max_boards), random.below(6), random.below(2048)};
    const UtLane lane = ut.lanes[cluster.board][cluster.lane];
    const UtSegment middle = ut.sectors[lane.sector].segment(256);
    if (lane.connected() && std::hypot(middle.x0, middle.y_begin) < 120 * mm) clusters.push_back(cluster);
  }
  return clusters;
}

/// Checks an event's tracks, and gives their bytes.
std::string well_formed_tracks(const Results& results, uint32_t event) {
  const auto tracks = results.rows<UtTracks>(event);
  std::string bytes;
  for (uint32_t index = 0; index < tracks.size(); ++index) {
    const UtTrack track = tracks[index];
    EXPECT_TRUE(index == 0 || tracks[index - 1].velo_track < track.velo_track);
    EXPECT_LE(std::count(track.hits.begin(), track.hits.end(), no_hit), 1);
    for (uint32_t layer = 0; layer < track.hits.size(); ++layer) {
      EXPECT_TRUE(track.hits[layer] == no_hit || results.rows<UtHits>(event)[track.hits[layer]].layer == layer);
    }
    const TrackState& state = track.state;
    EXPECT_TRUE(is_finite(track.q_over_p + track.chi2 + track.log_odds + state.x + state.y + state.tx + state.ty));
    bytes.append(reinterpret_cast<const char*>(&track), sizeof(track));
  }
  return bytes;
}

TEST(UtTracking, TracksAmongNoiseAreWellFormedAndRepeatable) {
  const auto geometry = nominal_geometry();
  const RawEvent collision = test::simulate_events(*geometry, 1).front();
  for (const uint32_t noise : {0, 1, 2000, 20000}) {
    SCOPED_TRACE(noise);
    const std::vector copies(4, with_ut_clusters(collision, geometry->ut, noise_near_beam(geometry->ut, noise)));
    std::vector<std::string> found;
    Sequence sequence = shipped_sequence("veloUT");
    sequence.step_named("find_ut_tracks").set("busy_hits", 1e6);
    const test::Totals totals = test::run_sequence(
        sequence, geometry, copies,
        [&](const Results& results, uint32_t event, size_t) { found.push_back(well_formed_tracks(results, event)); });
    // With the most noise, only a window at the noise's very edge is searched.
    const size_t tracks = found[0].size() / sizeof(UtTrack);
    const size_t most_by_chance = noise == 20000 ? 2 : 0;
    EXPECT_EQ(tracks > most_by_chance, noise == 2000) << tracks;
    EXPECT_THAT(found, testing::Each(found[0]));
    EXPECT_EQ(totals.contains("ut_windows_crowded"), noise == 20000);
  }
}

TEST(UtTracking, TheRoomInTheQueuesChangesNothing) {
  const auto geometry = nominal_geometry();
  const std::vector events{
      with_ut_clusters(test::simulate_events(*geometry, 1).front(), geometry->ut, noise_near_beam(geometry->ut, 600))};
  std::vector<std::string> found;
  // No window is this full, but the queue of pairs has room for at least one that is.
  for (const uint32_t max_window_hits : {150, 1000}) {
    Sequence sequence = shipped_sequence("veloUT");
    sequence.step_named("find_ut_tracks").set("max_window_hits", max_window_hits);
    test::run_sequence(sequence, geometry, events, [&](const Results& results, uint32_t event, size_t) {
      found.push_back(well_formed_tracks(results, event));
    });
  }
  EXPECT_FALSE(found[0].empty());
  EXPECT_EQ(found[0], found[1]);
}

TEST(UtTracking, ABusyEventGivesUpOnlyItsSoftTracks) {
  const auto geometry = nominal_geometry();
  const auto events = test::simulate_events(*geometry, 3);
  struct Counts {
    double soft = 0, hard = 0;
  };
  const auto count_with = [&](float busy_hits) {
    Sequence sequence = shipped_sequence("veloUT");
    sequence.step_named("find_ut_tracks").set("busy_hits", busy_hits);
    Counts counts;
    const auto totals =
        test::run_sequence(sequence, geometry, events, [&](const Results& results, uint32_t event, size_t) {
          const auto tracks = results.rows<UtTracks>(event);
          for (uint32_t index = 0; index < tracks.size(); ++index) {
            const float p = 1 / abs(tracks[index].q_over_p), pt = p * sqrt(tracks[index].state.squared_slope());
            counts.soft += p < 2 * GeV ? 1 : 0;
            counts.hard += p > 10 * GeV && pt > 600 * MeV ? 1 : 0;
          }
        });
    EXPECT_EQ(totals.contains("ut_busy"), busy_hits < 1000);
    return counts;
  };
  const Counts usual = count_with(4000), busy = count_with(400);
  ASSERT_GT(usual.hard, 20);
  EXPECT_LT(busy.soft, usual.soft / 2);
  EXPECT_NEAR(busy.hard, usual.hard, 0.15 * usual.hard);
}

TEST(UtTracking, TheFittedLinePassesThroughTheHits) {
  const auto geometry = nominal_geometry();
  std::vector<float> misses;
  const auto visit = [&](const Results& results, uint32_t event, size_t) {
    const auto tracks = results.rows<UtTracks>(event);
    for (uint32_t index = 0; index < tracks.size(); ++index) {
      const auto [x, y, z, tx, ty] = tracks[index].state;
      for (const uint16_t row : tracks[index].hits) {
        if (row == no_hit) continue;
        const UtHit hit = results.rows<UtHits>(event)[row];
        const Trajectory there = propagate(geometry->field, {x, y, z, tx, ty, tracks[index].q_over_p}, hit.z);
        misses.push_back(static_cast<float>(abs(hit.x0 + geometry->ut.layer_dxdy[hit.layer] * there.y - there.x)));
      }
    }
  };
  test::run_sequence(shipped_sequence("veloUT"), geometry, test::simulate_events(*geometry, 5), visit);
  std::sort(misses.begin(), misses.end());
  ASSERT_GT(misses.size(), 500);
  EXPECT_LT(misses[misses.size() / 2], 0.05 * mm);
  EXPECT_LT(misses[misses.size() * 9 / 10], 0.2 * mm);
}

}  // namespace
}  // namespace blau
