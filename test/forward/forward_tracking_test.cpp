#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "checker/checker.hpp"
#include "configuration/sequences.hpp"
#include "device/tracking/path_bits.hpp"
#include "host/event/event_tracks.hpp"
#include "host/event/truth_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "input/simulation/scifi_banks.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

using GeometryPointer = std::shared_ptr<const Geometry>;

struct Outcome {
  PhysicsReport report;
  /// For each event, the IDs of each track.
  std::vector<std::vector<std::vector<uint32_t>>> tracks;
  /// Of the tracks whose first and last hits are one particle's.
  uint32_t right_charges = 0, wrong_charges = 0;
  test::Totals totals;

  double figure(const std::string& name) const { return report.figure("long/" + name).value; }
};

void expect_well_formed(const Rows<LongTrack>& tracks, const Rows<SciFiHit>& hits) {
  std::set<uint32_t> velo_tracks;
  for (uint32_t row = 0; row < tracks.size(); ++row) {
    const LongTrack track = tracks[row];
    EXPECT_TRUE(velo_tracks.insert(track.velo_track).second);
    EXPECT_TRUE(is_finite(1 / track.q_over_p) && is_finite(track.end_state.x) && is_finite(track.end_state.ty));
    EXPECT_LE(std::ranges::count(track.scifi_hits, no_hit), 3);
    for (uint32_t layer = 0; layer < track.scifi_hits.size(); ++layer) {
      EXPECT_TRUE(track.scifi_hits[layer] == no_hit || hits[track.scifi_hits[layer]].zone() / 2 == layer);
    }
  }
}

void count_charge(const Truth& truth, const std::vector<uint32_t>& ids, float q_over_p, Outcome& outcome) {
  for (const TrueParticle& particle : truth.particles) {
    if (std::ranges::count(particle.velo_ids, ids.front()) > 0 &&
        std::ranges::count(particle.scifi_ids, ids.back()) > 0) {
      ++(particle.charge * q_over_p > 0 ? outcome.right_charges : outcome.wrong_charges);
    }
  }
}

Outcome reconstruct(const GeometryPointer& geometry, const std::vector<RawEvent>& events) {
  Checker checker;
  Outcome outcome;
  const auto visit = [&](const Results& results, uint32_t event, size_t position) {
    checker.add(results, event, events[position]);
    const auto rows = results.rows<LongTracks>(event);
    expect_well_formed(rows, results.rows<SciFiHits>(event));
    const Truth truth = decode_truth(events[position]).value();
    auto& tracks = outcome.tracks.emplace_back();
    for (uint32_t row = 0; row < rows.size(); ++row) {
      tracks.push_back(ids_of(track_ids(results, event), rows[row]));
      count_charge(truth, tracks.back(), rows[row].q_over_p, outcome);
    }
  };
  outcome.totals = test::run_sequence(shipped_sequence("forward"), geometry, events, visit);
  outcome.report = checker.report();
  return outcome;
}

EventBuilder without(const RawEvent& event, BankType type) {
  EventBuilder builder;
  for (const RawBank& bank : event.banks) {
    if (bank.type != type) builder.add(bank);
  }
  return builder;
}

TEST(ForwardTracking, FindsSimulatedParticlesWithEitherPolarity) {
  for (const float polarity : {-1.F, 1.F}) {
    const auto geometry = nominal_geometry(polarity);
    const Outcome outcome = reconstruct(geometry, test::simulate_events(*geometry, 25));
    EXPECT_GT(outcome.figure("02_long_P>5GeV/efficiency"), 0.85);
    EXPECT_LT(outcome.figure("ghost_rate"), 0.05);
    EXPECT_LT(outcome.figure("momentum_resolution"), 0.006);
    EXPECT_LT(outcome.wrong_charges, 0.005 * outcome.right_charges);
  }
}

TEST(ForwardTracking, MeetsItsTargetsOnLhcbEvents) {
  SKIP_WITHOUT_SAMPLES();
  auto events = test::read_events(test::sample("lhcb/events/minbias-2018.mdf"));
  for (RawEvent& event : test::read_events(test::sample("lhcb-extra/tracking-2018.mdf"))) events.push_back(event);
  const Outcome outcome = reconstruct(load_geometry(test::sample("lhcb/geometry")), events);
  EXPECT_GT(outcome.figure("02_long_P>5GeV/efficiency"), 0.8);
  EXPECT_LT(outcome.figure("ghost_rate"), 0.05);
  EXPECT_LT(outcome.figure("momentum_resolution"), 0.007);
}

TEST(ForwardTracking, WorksWithoutTheUt) {
  const auto geometry = nominal_geometry();
  auto events = test::simulate_events(*geometry, 25);
  for (RawEvent& event : events) event = without(event, BankType::ut).finish();
  const Outcome outcome = reconstruct(geometry, events);
  EXPECT_GT(outcome.figure("02_long_P>5GeV/efficiency"), 0.75);
  EXPECT_LT(outcome.figure("ghost_rate"), 0.08);
  EXPECT_LT(outcome.figure("momentum_resolution"), 0.007);
}

TEST(ForwardTracking, MakesNoTracksWithoutAFieldOrWithoutHits) {
  const auto magnet_off = nominal_geometry(0), magnet_on = nominal_geometry();
  EXPECT_THAT(reconstruct(magnet_off, test::simulate_events(*magnet_off, 2)).tracks, testing::Each(testing::IsEmpty()));
  auto events = test::simulate_events(*magnet_on, 2);
  for (RawEvent& event : events) event = without(event, BankType::scifi).finish();
  EXPECT_THAT(reconstruct(magnet_on, events).tracks, testing::Each(testing::IsEmpty()));
}

TEST(ForwardTracking, HeavyNoiseGivesTheSameTracksEachTime) {
  const auto geometry = nominal_geometry();
  simulated::Random random(1, 0);
  std::vector<simulated::SciFiCluster> clusters;
  for (uint32_t cell = 0; cell < SciFiGeometry::channel_count; cell += 4) {
    const uint32_t channel = SciFiGeometry::first_channel + cell;
    if (bit_field(channel, 11, 3) == 0 && random.chance(0.5)) clusters.push_back({channel + random.below(3)});
  }
  EventBuilder builder = without(test::simulate_events(*geometry, 1, "bs_jpsiphi")[0], BankType::scifi);
  add_scifi_banks(builder, geometry->scifi, clusters);
  const Outcome outcome = reconstruct(geometry, std::vector(3, builder.finish()));
  EXPECT_GT(outcome.totals.at("forward_search_crowded"), 0);
  EXPECT_THAT(outcome.tracks, testing::Each(outcome.tracks[0]));
}

TEST(PathMisses, EqualThoseCountedPathByPath) {
  simulated::Random random(2, 0);
  const auto has = [](const PathBits& bits, uint32_t path) { return bit_field(bits.words[path / 32], path % 32, 1); };
  const auto mostly_hits = [&] { return PathBits::made_by([&](uint32_t) { return random.bits() | random.bits(); }); };
  for (uint32_t trial = 0; trial < 20; ++trial) {
    std::array<std::array<PathBits, 4>, 2> stations{};
    for (auto& layers : stations) std::ranges::generate(layers, mostly_hits);
    const auto misses_in = [&](uint32_t station, uint32_t path) {
      return std::ranges::count_if(stations[station], [&](const PathBits& layer) { return has(layer, path) == 0; });
    };
    const uint32_t step = trial % 4;
    const PathMisses sum = PathMisses::of(stations[0]) + PathMisses::of(stations[1]).widened(step);
    for (uint32_t path = 0; path + 2 * step < PathBits::size; ++path) {
      const auto misses =
          misses_in(0, path) + std::min({misses_in(1, path), misses_in(1, path + step), misses_in(1, path + 2 * step)});
      ASSERT_EQ(3 - has(sum.none, path) - has(sum.one, path) - has(sum.two, path), std::min<int64_t>(misses, 3));
    }
  }
}

}  // namespace
}  // namespace blau
