#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "checker/matching.hpp"
#include "configuration/sequences.hpp"
#include "device/seeding/hit_bitmaps.hpp"
#include "device/seeding/scifi_tracks.hpp"
#include "host/conditions/seeding_tables.hpp"
#include "host/conditions/transport.hpp"
#include "host/event/truth_banks.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "support/long_tracks.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

using test::find_long_tracks;
using testing::Each;
using testing::IsEmpty;

const std::string all_long = "01_long/efficiency", over_5_gev = "02_long_P>5GeV/efficiency";

/// A shipped sequence, as far as its long tracks.
Sequence tracking_of(std::string_view name) {
  Sequence sequence = shipped_sequence(name);
  while (sequence.steps.back().name != "match_scifi_seeds") sequence.steps.pop_back();
  return sequence;
}

struct SeedCounts {
  double seeds = 0, ghosts = 0, clones = 0;
  /// Particles over 5 GeV that cross the SciFi, and came from near the origin.
  double wanted = 0, found = 0, good_momenta = 0;

  void add(const Rows<SciFiTrack>& rows, const Rows<SciFiHit>& hits, const Truth& truth) {
    std::vector<Reconstruction::Track> tracks(rows.size());
    for (uint32_t row = 0; row < rows.size(); ++row) {
      for (const uint16_t hit : rows[row].hits) {
        if (hit != no_hit) tracks[row].ids.push_back(hits[hit].id);
      }
    }
    const Matches matches = match_tracks(tracks, truth);
    seeds += rows.size();
    ghosts += static_cast<double>(std::ranges::count(matches.is_ghost, true));
    for (size_t index = 0; index < truth.particles.size(); ++index) {
      const TrueParticle& particle = truth.particles[index];
      const auto& own = matches.of_particle[index];
      if (!particle.in_scifi || !particle.in_ut || particle.p < 5 * GeV || abs(particle.pdg_code) == 11) continue;
      ++wanted;
      if (own.empty()) continue;
      ++found;
      clones += static_cast<double>(own.size() - 1);
      good_momenta += abs(rows[own[0].track].q_over_p * particle.p * particle.charge - 1) < 0.1F ? 1 : 0;
    }
  }
};

TEST(SeedingModel, PredictsTrajectoriesThroughTheField) {
  for (const float polarity : {-1.F, 1.F}) {
    const auto geometry = nominal_geometry(polarity);
    const auto model = make_seeding_model(*geometry);
    simulated::Random random(3, 0);
    const auto within = [&](double size) { return size * (random.below(2001) / 1000. - 1); };
    for (uint32_t trial = 0; trial < 200; ++trial) {
      const Trajectory start{.tx = within(0.12), .ty = within(0.12), .q_over_p = within(1 / (3 * GeV))};
      const Trajectory end = propagate(geometry->field, start, 1 / model->per_z);
      const SeedCourse course = model->course_of(static_cast<float>(end.x), static_cast<float>(end.tx));
      const auto y_per_z = static_cast<float>(end.y * model->per_z);
      EXPECT_NEAR(course.kick * model->q_over_p.at(course, y_per_z), start.q_over_p, 0.03 * abs(start.q_over_p));
      EXPECT_NEAR(end.y * model->ty.at(course, y_per_z), end.ty, 0.003);
    }
  }
}

TEST(Seeding, FindsSciFiTracksOnItsOwnWithEitherPolarity) {
  for (const float polarity : {-1.F, 1.F}) {
    const auto geometry = nominal_geometry(polarity);
    const auto events = test::simulate_events(*geometry, 25);
    SeedCounts counts;
    const auto outcome = find_long_tracks(tracking_of("hlt1_pp_matching"), geometry, events,
                                          [&](const Results& results, uint32_t event, size_t place) {
                                            counts.add(results.rows<SciFiSeeds>(event), results.rows<SciFiHits>(event),
                                                       decode_truth(events[place]).value());
                                          });
    EXPECT_GT(counts.found, 0.82 * counts.wanted);
    EXPECT_GT(counts.good_momenta, 0.85 * counts.found);
    EXPECT_LT(counts.ghosts, 0.06 * counts.seeds);
    EXPECT_LT(counts.clones, 0.01 * counts.found);
    EXPECT_GT(outcome.figure(over_5_gev), 0.82);
    EXPECT_LT(outcome.figure("ghost_rate"), 0.06);
    EXPECT_LT(outcome.figure("momentum_resolution"), 0.0065);
    EXPECT_LT(outcome.wrong_charges, 0.005 * outcome.right_charges);
  }
}

TEST(Matching, KeepsTheForwardTracksAndAddsOthersWithHitsOfTheirOwn) {
  const auto geometry = nominal_geometry();
  const auto events = test::simulate_events(*geometry, 25);
  const auto forward = find_long_tracks(shipped_sequence("forward"), geometry, events);
  uint32_t with_ut_hits = 0;
  const auto check_added = [&](const Results& results, uint32_t event, size_t place) {
    const auto tracks = results.rows<LongTracks>(event);
    std::set<uint16_t> taken;
    for (uint32_t row = 0; row < tracks.size(); ++row) {
      const LongTrack track = tracks[row];
      if (row < forward.tracks[place].size()) {
        taken.insert(track.scifi_hits.begin(), track.scifi_hits.end());
        continue;
      }
      for (const uint16_t hit : track.scifi_hits) EXPECT_TRUE(hit == no_hit || !taken.contains(hit));
      with_ut_hits += std::ranges::count(track.ut_hits, no_hit) < 4 ? 1 : 0;
    }
  };
  Sequence sequence = tracking_of("hlt1_pp_default");
  const auto both = find_long_tracks(sequence, geometry, events, check_added);
  for (size_t place = 0; place < events.size(); ++place) {
    ASSERT_GE(both.tracks[place].size(), forward.tracks[place].size());
    EXPECT_TRUE(std::equal(forward.tracks[place].begin(), forward.tracks[place].end(), both.tracks[place].begin()));
  }
  EXPECT_GT(with_ut_hits, 0);
  EXPECT_GT(both.figure(over_5_gev), forward.figure(over_5_gev) + 0.005);
  EXPECT_LT(both.figure("ghost_rate"), 0.05);

  sequence.set("list_free_scifi_hits.max_hits=0");
  const auto skipped = find_long_tracks(sequence, geometry, events);
  EXPECT_GT(skipped.totals.at("seeding_skipped"), 0);
  EXPECT_EQ(skipped.tracks, forward.tracks);
}

TEST(Matching, KeepsOnlyHardTracksAtPoorOddsAndLeavesTheirSeedsToTheDownstreamTracking) {
  const auto geometry = nominal_geometry();
  uint32_t doubtful = 0;
  const auto check = [&](const Results& results, uint32_t event, size_t /*place*/) {
    const auto tracks = results.rows<LongTracks>(event);
    const auto left = results.rows<UnmatchedSeeds>(event);
    std::set<SciFiLayerHits> left_hits;
    for (uint32_t row = 0; row < left.size(); ++row) left_hits.insert(results.rows<SciFiSeeds>(event)[left[row]].hits);
    for (uint32_t row = 0; row < tracks.size(); ++row) {
      const LongTrack track = tracks[row];
      EXPECT_FALSE(track.score > 0.26 && left_hits.contains(track.scifi_hits));
      if (track.score > -0.25) continue;
      const TrackState velo = results.rows<VeloEndStates>(event)[track.velo_track];
      EXPECT_GT(sqrt(velo.squared_slope()) / abs(track.q_over_p), 450 * MeV);
      EXPECT_TRUE(left_hits.contains(track.scifi_hits));
      ++doubtful;
    }
  };
  find_long_tracks(tracking_of("hlt1_pp_matching"), geometry, test::simulate_events(*geometry, 25), check);
  EXPECT_GT(doubtful, 0);
}

TEST(Matching, FindsSoftTracksWithoutTheUt) {
  const auto geometry = nominal_geometry();
  const auto outcome = find_long_tracks(tracking_of("hlt1_pp_no_ut"), geometry, test::simulate_events(*geometry, 25));
  EXPECT_GT(outcome.figure(all_long), 0.76);
  EXPECT_GT(outcome.figure(over_5_gev), 0.86);
  EXPECT_LT(outcome.figure("ghost_rate"), 0.09);
}

TEST(Matching, MeetsItsTargetsOnLhcbEvents) {
  SKIP_WITHOUT_SAMPLES();
  const auto outcome = find_long_tracks(tracking_of("hlt1_pp_default"), load_geometry(test::sample("lhcb/geometry")),
                                        test::lhcb_tracking_events());
  EXPECT_GE(outcome.figure(over_5_gev), 0.93);
  EXPECT_GE(outcome.figure(all_long), 0.8);
  EXPECT_LE(outcome.figure("ghost_rate"), 0.045);
}

TEST(Matching, MakesNoTracksWithoutAFieldOrWithoutHits) {
  const Sequence sequence = tracking_of("hlt1_pp_default");
  const auto magnet_off = nominal_geometry(0), magnet_on = nominal_geometry();
  EXPECT_THAT(find_long_tracks(sequence, magnet_off, test::simulate_events(*magnet_off, 2)).tracks, Each(IsEmpty()));
  auto events = test::simulate_events(*magnet_on, 2);
  for (RawEvent& event : events) event = test::without(event, BankType::scifi).finish();
  EXPECT_THAT(find_long_tracks(sequence, magnet_on, events).tracks, Each(IsEmpty()));
}

TEST(Seeding, CountsItsLimitsAndGivesTheSameTracksEachTime) {
  const auto geometry = nominal_geometry();
  Sequence sequence = shipped_sequence("trackmatching_veloscifi");
  const std::vector noisy(2, test::event_with_scifi_noise(*geometry));
  const auto in_noise = find_long_tracks(sequence, geometry, noisy);
  EXPECT_EQ(in_noise.tracks[0], in_noise.tracks[1]);

  sequence.set("find_scifi_pairs.max_window_hits=40");
  sequence.set("find_scifi_heights.max_window_hits=15");
  sequence.set("match_scifi_seeds.max_trials=1");
  const auto limited = find_long_tracks(sequence, geometry, test::simulate_events(*geometry, 3));
  EXPECT_GT(limited.totals.at("seeding_window_crowded"), 0);
  EXPECT_GT(limited.totals.at("seeding_stereo_crowded"), 0);
  EXPECT_GT(limited.totals.at("matching_crowded"), 0);
}

TEST(BestRanks, AreTheLowestOffered) {
  simulated::Random random(4, 0);
  BestRanks<3> best;
  std::multiset<uint32_t> all;
  for (uint32_t count = 1; count < 50; ++count) {
    best.offer(*all.insert(random.below(100)));
    ASSERT_EQ(best.count(), min(count, 3U));
    EXPECT_TRUE(std::equal(best.ranks.begin(), best.ranks.begin() + best.count(), all.begin()));
  }
}

}  // namespace
}  // namespace blau
