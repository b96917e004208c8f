#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "checker/checker.hpp"
#include "configuration/sequences.hpp"
#include "device/downstream/downstream_vertex.hpp"
#include "device/ut/ut_hits.hpp"
#include "host/conditions/downstream_tables.hpp"
#include "host/conditions/transport.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "support/long_tracks.hpp"
#include "support/samples.hpp"

namespace blau {
namespace {

constexpr double ks_mass = 497.611 * MeV, pion_mass = 139.570 * MeV;
const std::string over_5_gev = "06_noVelo+UT+T_strange_P>5GeV/efficiency";

double within(simulated::Random& random, double size) { return size * (random.below(2001) / 1000. - 1); }
float narrow(double value) { return static_cast<float>(value); }

/// The pions of a K0S from the origin that decays at this z, at right angles to its flight.
std::array<Trajectory, 2> ks_daughters(simulated::Random& random, double z) {
  const double tx = within(random, 0.08), ty = within(random, 0.08), pz = 12 * GeV + within(random, 8 * GeV);
  const double opening = sqrt(square(ks_mass / 2) - square(pion_mass)) / pz;
  const auto [sine, cosine] = sin_cos(narrow(within(random, pi)));
  const auto daughter = [&](double charge) {
    return Trajectory{tx * z, ty * z, z, tx + charge * opening * cosine, ty + charge * opening * sine, charge / pz};
  };
  return {daughter(1), daughter(-1)};
}

DownstreamTrack track_at(const FieldMap& field, const Trajectory& start, float ut_z) {
  const Trajectory in_ut = propagate(field, start, ut_z, 100 * mm);
  const ProjectionCovariance in_x{square(50 * um), 0, square(3e-4F)}, in_y{square(0.5F * mm), 0, square(4e-4F)};
  return {.q_over_p = narrow(start.q_over_p),
          .state = {narrow(in_ut.x), narrow(in_ut.y), ut_z, narrow(in_ut.tx), narrow(in_ut.ty)},
          .x_covariance = in_x,
          .y_covariance = in_y};
}

TEST(DownstreamModel, LeadsFromTheSciFiBackToTheUt) {
  for (const float polarity : {-1.F, 1.F}) {
    const auto geometry = nominal_geometry(polarity);
    const auto model = make_downstream_model(*geometry);
    simulated::Random random(1, 0);
    for (uint32_t trial = 0; trial < 100; ++trial) {
      const Trajectory start = ks_daughters(random, 1200 * mm + within(random, 1000 * mm))[trial % 2];
      const auto at = [&](double z) { return propagate(geometry->field, start, z, 100 * mm); };
      const Trajectory in_ut = at(model->ut_z), middle = at(model->scifi_z);
      const Trajectory before = at(model->scifi_z - model->station_gap),
                       after = at(model->scifi_z + model->station_gap);
      const double span = after.z - before.z;
      const UtPath path = model->path_of({narrow(middle.x), narrow((after.x - before.x) / span), narrow(middle.y),
                                          narrow((after.y - before.y) / span)},
                                         narrow(start.q_over_p));
      // The model's own error must be under that of the track.
      const ProjectionCovariance in_x = model->x_spread.at(narrow(start.q_over_p));
      const ProjectionCovariance in_y = model->y_spread.at(narrow(start.q_over_p));
      EXPECT_NEAR(path.x, in_ut.x, sqrt(in_x.position));
      EXPECT_NEAR(path.tx, in_ut.tx, sqrt(in_x.slope));
      EXPECT_NEAR(path.y, in_ut.y, 0.5F * sqrt(in_y.position));
      EXPECT_NEAR(path.ty, in_ut.ty, 0.5F * sqrt(in_y.slope));
    }
  }
}

TEST(DownstreamVertex, IsWhereTheDaughtersWereBornAndHasTheirDirections) {
  for (const float polarity : {-1.F, 1.F}) {
    const auto geometry = nominal_geometry(polarity);
    const auto fringe = make_fringe_field(*geometry);
    const float ut_z = make_downstream_model(*geometry)->ut_z;
    simulated::Random random(2, 0);
    for (uint32_t trial = 0; trial < 100; ++trial) {
      const auto [a, b] = ks_daughters(random, 1200 * mm + within(random, 1000 * mm));
      const auto vertex = DownstreamVertex::of(*fringe, track_at(geometry->field, a, ut_z),
                                               track_at(geometry->field, b, ut_z), -300 * mm, 2350 * mm);
      const auto [first, second] = vertex.joined();
      EXPECT_LT(vertex.chi2(), 0.1F);
      EXPECT_NEAR(first.line.z, a.z, 5 * mm);
      EXPECT_NEAR(first.line.x, a.x, 0.5 * mm);
      EXPECT_NEAR(second.line.y, b.y, 0.5 * mm);
      // An error of 1 MeV, where the fringe field gives up to 50.
      EXPECT_NEAR(first.line.tx, a.tx, 1 * MeV * abs(a.q_over_p));
      EXPECT_NEAR(second.line.ty, b.ty, 1 * MeV * abs(b.q_over_p));
    }
  }
}

TEST(DownstreamVertex, HasHonestErrors) {
  const auto geometry = nominal_geometry();
  const auto fringe = make_fringe_field(*geometry);
  const float ut_z = make_downstream_model(*geometry)->ut_z;
  simulated::Random random(3, 0);
  const auto smeared = [&](const Trajectory& start) {
    DownstreamTrack track = track_at(geometry->field, start, ut_z);
    const auto error = [&](float variance) { return narrow(within(random, sqrt(3 * variance))); };
    track.state.x += error(track.x_covariance.position);
    track.state.tx += error(track.x_covariance.slope);
    track.state.y += error(track.y_covariance.position);
    track.state.ty += error(track.y_covariance.slope);
    return track;
  };
  constexpr uint32_t trials = 600;
  double chi2 = 0, squared_pulls = 0;
  for (uint32_t trial = 0; trial < trials; ++trial) {
    // After the last material, so that these are all the errors.
    const auto [a, b] = ks_daughters(random, 2100 * mm);
    const DownstreamTrack first = smeared(a), second = smeared(b);
    const auto vertex = DownstreamVertex::of(*fringe, first, second, -300 * mm, 2350 * mm);
    chi2 += vertex.chi2();
    squared_pulls += square(vertex.first.line.z - a.z) / TangentCrossing(vertex.first, vertex.second).variance;
  }
  EXPECT_NEAR(chi2 / trials, 1, 0.2);
  EXPECT_NEAR(squared_pulls / trials, 1, 0.2);
}

Sequence downstream_tracking(std::string_view name = "hlt1_pp_default") {
  Sequence sequence = shipped_sequence(name);
  while (sequence.steps.back().name != "make_downstream_pairs") sequence.steps.pop_back();
  return sequence;
}

void expect_own_hits(const Results& results, uint32_t event) {
  const auto long_tracks = results.rows<LongTracks>(event);
  std::set<uint16_t> used;
  std::set<std::array<uint16_t, 12>> seeds;
  for (uint32_t row = 0; row < long_tracks.size(); ++row) {
    const LongTrack track = long_tracks[row];
    used.insert(track.ut_hits.begin(), track.ut_hits.end());
    // The seed of a doubtful match may be in a downstream track too.
    if (track.score > 0.26) seeds.insert(track.scifi_hits);
  }
  const auto tracks = results.rows<DownstreamTracks>(event);
  for (uint32_t row = 0; row < tracks.size(); ++row) {
    const DownstreamTrack track = tracks[row];
    EXPECT_TRUE(seeds.insert(track.scifi_hits).second);
    EXPECT_LE(std::ranges::count(track.ut_hits, no_hit), 1);
    for (uint32_t layer = 0; layer < track.ut_hits.size(); ++layer) {
      const uint16_t hit = track.ut_hits[layer];
      EXPECT_TRUE(hit == no_hit || (!used.contains(hit) && results.rows<UtHits>(event)[hit].layer == layer));
    }
  }
}

void expect_sound_pairs(const Results& results, uint32_t event) {
  const auto particles = results.rows<DownstreamParticles>(event);
  const auto pairs = results.rows<DownstreamPairs>(event);
  ASSERT_EQ(particles.size(), results.rows<DownstreamTracks>(event).size());
  for (uint32_t row = 0; row < pairs.size(); ++row) {
    const TrackPair pair = pairs[row];
    const Particle first = particles[pair.first], second = particles[pair.second];
    EXPECT_LT(first.q_over_p * second.q_over_p, 0);
    EXPECT_GE(first.p, second.p);
    EXPECT_NEAR(sqrt(dot(pair.daughter_momenta[0], pair.daughter_momenta[0])), first.p, 20 * MeV + 1e-4F * first.p);
    EXPECT_TRUE(is_finite(pair.ip + pair.flight_chi2 + pair.doca + first.ip_chi2 + second.ip_chi2));
    EXPECT_GT(pair.covariance.position * pair.covariance.slope, square(pair.covariance.position_slope));
  }
}

struct Outcome {
  PhysicsReport report;
  test::Totals totals;
  uint32_t tracks = 0, pairs = 0;

  double figure(const std::string& name) const { return report.figure("downstream/" + name).value; }
};

Outcome run(const Sequence& sequence, const std::shared_ptr<const Geometry>& geometry,
            const std::vector<RawEvent>& events) {
  Checker checker;
  Outcome outcome;
  outcome.totals =
      test::run_sequence(sequence, geometry, events, [&](const Results& results, uint32_t event, size_t position) {
        checker.add(results, event, events[position]);
        expect_own_hits(results, event);
        expect_sound_pairs(results, event);
        outcome.tracks += results.rows<DownstreamTracks>(event).size();
        outcome.pairs += results.rows<DownstreamPairs>(event).size();
      });
  outcome.report = checker.report();
  return outcome;
}

TEST(DownstreamTracking, FindsTheDaughtersOfStrangeDecaysWithEitherPolarity) {
  for (const auto& [polarity, name] : {std::pair{-1.F, "hlt1_pp_default"}, {1.F, "hlt1_pp_matching"}}) {
    const auto geometry = nominal_geometry(polarity);
    const Outcome outcome = run(downstream_tracking(name), geometry, test::simulate_events(*geometry, 30));
    EXPECT_GT(outcome.figure(over_5_gev), 0.5) << name;
    EXPECT_LT(outcome.figure("ghost_rate"), 0.15) << name;
    EXPECT_LT(outcome.figure("momentum_resolution"), 0.007) << name;
    EXPECT_NEAR(outcome.figure("chi2_per_dof"), 1, 0.35) << name;
    EXPECT_GT(outcome.pairs, 0);
  }
}

TEST(DownstreamTracking, WorksOnTheEventsOfLhcb) {
  SKIP_WITHOUT_SAMPLES();
  const Outcome outcome =
      run(downstream_tracking(), load_geometry(test::sample("lhcb/geometry")), test::lhcb_tracking_events());
  EXPECT_GT(outcome.figure(over_5_gev), 0.6);
  EXPECT_LT(outcome.figure("ghost_rate"), 0.12);
  EXPECT_LT(outcome.figure("momentum_resolution"), 0.007);
}

TEST(DownstreamTracking, MakesNothingWithoutAFieldOrWithoutTheUt) {
  const auto magnet_off = nominal_geometry(0), magnet_on = nominal_geometry();
  EXPECT_EQ(run(downstream_tracking(), magnet_off, test::simulate_events(*magnet_off, 2)).tracks, 0);
  auto events = test::simulate_events(*magnet_on, 2);
  for (RawEvent& event : events) event = test::without(event, BankType::ut).finish();
  EXPECT_EQ(run(downstream_tracking(), magnet_on, events).tracks, 0);
}

TEST(DownstreamTracking, CountsItsLimits) {
  const auto geometry = nominal_geometry();
  Sequence sequence = downstream_tracking();
  sequence.set("find_downstream_hits.max_window_hits=20");
  sequence.set("make_downstream_pairs.max_pairs=0");
  const Outcome limited = run(sequence, geometry, test::simulate_events(*geometry, 3));
  EXPECT_GT(limited.totals.at("downstream_window_crowded"), 0);
  EXPECT_GT(limited.totals.at("downstream_pairs_skipped"), 0);
  EXPECT_GT(limited.tracks, 0);
  EXPECT_EQ(limited.pairs, 0);
}

}  // namespace
}  // namespace blau
