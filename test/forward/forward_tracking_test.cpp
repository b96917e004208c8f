#include <gmock/gmock.h>

#include <algorithm>

#include "configuration/sequences.hpp"
#include "device/tracking/path_bits.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "support/long_tracks.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

using Outcome = test::LongTrackOutcome;
using test::without;

Outcome reconstruct(const std::shared_ptr<const Geometry>& geometry, const std::vector<RawEvent>& events) {
  return test::find_long_tracks(shipped_sequence("forward"), geometry, events);
}

TEST(ForwardTracking, FindsSimulatedParticlesWithEitherPolarity) {
  std::vector<double> efficiencies;
  for (const float polarity : {-1.F, 1.F}) {
    const auto geometry = nominal_geometry(polarity);
    const Outcome outcome = reconstruct(geometry, test::simulate_events(*geometry, 25));
    EXPECT_GT(outcome.figure("02_long_P>5GeV/efficiency"), 0.85);
    EXPECT_LT(outcome.figure("ghost_rate"), 0.05);
    EXPECT_LT(outcome.figure("momentum_resolution"), 0.006);
    EXPECT_LT(outcome.wrong_charges, 0.005 * outcome.right_charges);
    efficiencies.insert(efficiencies.end(), {outcome.efficiency(false), outcome.efficiency(true)});
  }
  // Each charge in each polarity has about 500 particles, so this is three standard errors of a difference.
  EXPECT_GT(std::ranges::min(efficiencies), 0.8);
  EXPECT_LT(std::ranges::max(efficiencies) - std::ranges::min(efficiencies), 0.06);
}

TEST(ForwardTracking, MeetsItsTargetsOnLhcbEvents) {
  SKIP_WITHOUT_SAMPLES();
  const Outcome outcome = reconstruct(load_geometry(test::sample("lhcb/geometry")), test::lhcb_tracking_events());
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
  const Outcome outcome = reconstruct(geometry, std::vector(3, test::event_with_scifi_noise(*geometry)));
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
      const auto misses =
          std::ranges::count_if(stations[station], [&](const PathBits& layer) { return has(layer, path) == 0; });
      return misses > 2 ? 4 : misses;
    };
    const uint32_t step = trial % 4;
    const PathMisses sum = PathMisses::of(stations[0]) + PathMisses::of(stations[1]).widened(step);
    for (uint32_t path = 0; path + 2 * step < PathBits::size; ++path) {
      const auto misses =
          misses_in(0, path) + std::min({misses_in(1, path), misses_in(1, path + step), misses_in(1, path + 2 * step)});
      ASSERT_EQ(4 - has(sum.none, path) - has(sum.one, path) - has(sum.two, path) - has(sum.three, path),
                std::min<int64_t>(misses, 4));
    }
  }
}

}  // namespace
}  // namespace blau
