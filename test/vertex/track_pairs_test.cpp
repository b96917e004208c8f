#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "checker/statistics.hpp"
#include "device/vertex/pair_fit.hpp"
#include "vertex/least_squares.hpp"
#include "vertex/toy_event.hpp"

namespace blau::test {
namespace {

/// Two tracks of opposite charge, whose momenta add up to the direction of flight.
void add_decay(ToyEvent& event, const Vector3& collision, const Vector3& momentum, float flight, const Vector3& kick) {
  const Vector3 position = collision + flight / sqrt(dot(momentum, momentum)) * momentum;
  event.add_long_track(position, 0.6F * momentum + kick, 1);
  event.add_long_track(position, 0.4F * momentum - kick, -1);
}

TEST(MakeTrackPairs, FindsAConstructedDecay) {
  constexpr Vector3 collision{0.01F, -0.02F, 30}, momentum{3 * GeV, -4 * GeV, 120 * GeV};
  ToyEvent event(1);
  event.smearing = 0;
  event.add_collision({0, 0, -50}, 40);
  event.add_collision(collision, 40);
  add_decay(event, collision, momentum, 12.0104F * mm, {800 * MeV, 600 * MeV, 0});
  const ToyResult result = event.reconstruct();
  ASSERT_EQ(result.pairs.size(), 1);
  const TrackPair& pair = result.pairs[0];
  EXPECT_EQ(std::pair(pair.first, pair.second), std::pair(0U, 1U));
  EXPECT_EQ(pair.kinds, hadron_pair | v0_pair);
  EXPECT_NEAR(pair.position.x, 0.31, 0.5 * um);
  EXPECT_NEAR(pair.position.y, -0.42, 0.5 * um);
  EXPECT_NEAR(pair.position.z, 42, 5 * um);
  EXPECT_LT(dot(pair.momentum - momentum, pair.momentum - momentum), square(0.1 * MeV));
  for (const uint32_t daughter : {0U, 1U}) {
    const Vector3 error = pair.daughter_momenta[daughter] - event.long_tracks[daughter].momentum;
    EXPECT_LT(dot(error, error), square(0.1 * MeV));
  }
  EXPECT_LT(pair.vertex_chi2, 1e-4);
  EXPECT_LT(pair.doca, 0.1 * um);
  EXPECT_EQ(pair.primary_vertex, 1);
  EXPECT_LT(pair.ip, 3 * um);
}

/// Decays and prompt tracks from two collisions, on both sides of every cut.
ToyEvent busy_event(uint64_t seed) {
  ToyEvent event(seed);
  simulated::Random& random = event.random;
  for (const Vector3& collision : {Vector3{0, 0, 0}, Vector3{0.03F, 0, 12}}) {
    event.add_collision(collision, 50);
    for (int decay = 0; decay < 15; ++decay) {
      const auto pt = static_cast<float>(150 * MeV + 1200 * MeV * random.exponential());
      const Vector3 momentum = event.random_momentum(pt);
      const SineAndCosine turn = random.azimuth();
      add_decay(event, collision, momentum, 40 * mm * square(random.uniform()),
                0.25F * pt * Vector3{turn.cosine, turn.sine, 0});
      event.add_long_track(collision, event.random_momentum(pt / 2), decay % 2 == 0 ? 1 : -1);
    }
  }
  for (ToyTrack& track : event.long_tracks) {
    track.is_muon = random.chance(0.2);
    if (random.chance(0.05)) track.hits[1].x += 0.4F * mm;
  }
  return event;
}

uint32_t kinds_by_definition(const Particle& a, const Particle& b) {
  const auto both = [&](auto passes) { return passes(a) && passes(b); };
  if (!both([](const Particle& t) { return t.chi2 / t.degrees_of_freedom < 10; }) || a.pt + b.pt < 400) return 0;
  const double doca = distance_between_lines(a.state, b.state);
  const bool one_origin = max(a.ip_chi2, b.ip_chi2) >= 16 || a.primary_vertex == b.primary_vertex;
  const bool hadrons = both([](const Particle& t) { return t.pt > 200 && t.ip >= 0.06 && t.ip_chi2 >= 4; });
  const bool muons = both([](const Particle& t) { return t.pt > 200 && t.is_muon != 0; });
  const bool v0 = both([](const Particle& t) { return t.pt > 80 && t.ip >= 0.08 && t.ip_chi2 >= 12; }) &&
                  max(a.pt, b.pt) >= 450 && max(a.ip, b.ip) >= 0.2 && max(a.ip_chi2, b.ip_chi2) >= 32 &&
                  a.q_over_p * b.q_over_p < 0;
  return (hadrons && one_origin && doca <= 1) * hadron_pair | (muons && doca <= 1) * muon_pair |
         (muons && (doca <= 1 || min(a.pt, b.pt) > 1000)) * lepton_pair | (v0 && one_origin && doca <= 0.5) * v0_pair;
}

TEST(MakeTrackPairs, ChoosesWhatTryingEveryPairDoes) {
  std::set<uint32_t> kinds_seen;
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    const ToyResult result = busy_event(seed).reconstruct();
    std::vector<std::array<uint32_t, 3>> expected, found;
    for (uint32_t later = 0; later < result.particles.size(); ++later) {
      for (uint32_t earlier = 0; earlier < later; ++earlier) {
        const Particle &a = result.particles[earlier], &b = result.particles[later];
        const uint32_t kinds = kinds_by_definition(a, b);
        if (kinds != 0) expected.push_back({a.p >= b.p ? earlier : later, a.p >= b.p ? later : earlier, kinds});
        kinds_seen.insert(kinds);
      }
    }
    for (const TrackPair& pair : result.pairs) found.push_back({pair.first, pair.second, pair.kinds});
    EXPECT_EQ(found, expected);
  }
  EXPECT_GE(kinds_seen.size(), 7);
}

TEST(MakeTrackPairs, EqualsALeastSquaresVertexFit) {
  const ToyResult result = busy_event(5).reconstruct();
  int compared = 0;
  for (const TrackPair& pair : result.pairs) {
    const Particle &a = result.particles[pair.first], &b = result.particles[pair.second];
    EXPECT_NEAR(pair.doca, distance_between_lines(a.state, b.state), 1e-3 * pair.doca + 0.05 * um);
    const VertexFit expected = fit_vertex(a, b, pair.position + Vector3{0.1F, 0.1F, 0.2F});
    // The closed form leaves out how the errors change along z, which matters only for a bad or a very long vertex.
    if (expected.chi2 > 4 || expected.covariance.zz > square(3 * mm)) continue;
    ++compared;
    EXPECT_NEAR(pair.position.x, expected.position.x, 0.1 * sqrt(expected.covariance.xx));
    EXPECT_NEAR(pair.position.y, expected.position.y, 0.1 * sqrt(expected.covariance.yy));
    EXPECT_NEAR(pair.position.z, expected.position.z, 0.1 * sqrt(expected.covariance.zz));
    EXPECT_NEAR(pair.vertex_chi2, expected.chi2, 0.02);

    const PrimaryVertex& origin = result.vertices.at(pair.primary_vertex);
    const Vector3 &at = pair.position, &along = pair.momentum;
    const TrackState flight{at.x, at.y, at.z, along.x / along.z, along.y / along.z};
    EXPECT_NEAR(pair.ip, distance_to_line(origin.position, flight), 1e-3 * pair.ip + 0.05 * um);
    const double significance = std::sqrt(chi2_of_merging(expected, origin));
    EXPECT_NEAR(sqrt(pair.flight_chi2), significance, 0.1 + 0.05 * significance);
  }
  EXPECT_GT(compared, 50);
}

/// The pulls of the vertex in z, and of the line of flight in x and y: there, in slope, and back at the collision.
std::array<Residuals, 4> pulls_of_decays_at(float radius) {
  std::array<Residuals, 4> pulls;
  for (uint64_t seed = 1; seed <= 6; ++seed) {
    ToyEvent event(seed);
    while (event.long_tracks.size() < 200) {
      constexpr float pt = 1500 * MeV;
      const Vector3 momentum = event.random_momentum(pt);
      const SineAndCosine turn = event.random.azimuth();
      add_decay(event, {}, momentum, radius * sqrt(dot(momentum, momentum)) / pt,
                200 * MeV * Vector3{turn.cosine, turn.sine, 0});
    }
    for (ToyTrack& track : event.long_tracks) track.is_muon = true;
    const ToyResult result = event.reconstruct();
    for (const TrackPair& pair : result.pairs) {
      if (pair.first / 2 != pair.second / 2) continue;
      const Vector3 vertex = event.long_tracks[pair.first].origin, at = pair.position;
      const PairFit fit = fit_pair(result.particles[pair.first], result.particles[pair.second]);
      pulls[0].add((at.z - vertex.z) / sqrt(fit.along_variance));
      for (const auto axis : {&Vector3::x, &Vector3::y}) {
        const float slope = pair.momentum.*axis / pair.momentum.z, true_slope = vertex.*axis / vertex.z;
        pulls[1].add((at.*axis - true_slope * at.z) / sqrt(pair.covariance.position));
        pulls[2].add((slope - true_slope) / sqrt(pair.covariance.slope));
        pulls[3].add((at.*axis - slope * at.z) / sqrt(pair.covariance.moved_by(-at.z).position));
      }
    }
  }
  return pulls;
}

TEST(MakeTrackPairs, ErrorsAreHonestInsideAndOutsideTheFoil) {
  for (const float radius : {0.5F * mm, 12 * mm}) {
    for (const Residuals& pulls : pulls_of_decays_at(radius)) {
      EXPECT_GT(pulls.entries(), 550);
      EXPECT_NEAR(pulls.resolution(), 1, 0.1) << "at " << radius << " mm from the beam";
    }
  }
}

ToyResult with_prompt_muons(uint32_t count) {
  ToyEvent event(6);
  event.smearing = 0;
  while (event.long_tracks.size() < count) event.add_long_track({}, event.random_momentum(1 * GeV), 1).is_muon = true;
  return event.reconstruct();
}

TEST(MakeTrackPairs, MakesEveryPairUpToItsLimitAndThenStopsTheEvent) {
  static_assert(245 * 244 / 2 <= TrackPairs::info.max_rows && 246 * 245 / 2 > TrackPairs::info.max_rows);
  std::set<std::pair<uint32_t, uint32_t>> distinct;
  for (const TrackPair& pair : with_prompt_muons(245).pairs) distinct.insert(std::minmax(pair.first, pair.second));
  EXPECT_EQ(distinct.size(), 245 * 244 / 2);
  EXPECT_EQ(with_prompt_muons(246).stop, Stop::too_large);
}

}  // namespace
}  // namespace blau::test
