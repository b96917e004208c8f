#include <gtest/gtest.h>

#include <cmath>

#include "checker/statistics.hpp"
#include "device/fit/velo_track_fit.hpp"
#include "vertex/least_squares.hpp"
#include "vertex/toy_event.hpp"

namespace blau::test {
namespace {

constexpr Vector3 collision{0.52F, -0.31F, 40};

ToyEvent event_with_long_tracks(uint32_t count) {
  ToyEvent event(1);
  event.beam = {0.5F, -0.3F};
  event.add_collision(collision, 60);
  while (event.long_tracks.size() < count) {
    const Vector3 momentum =
        event.random_momentum(static_cast<float>(100 * MeV * std::pow(100, event.random.uniform())));
    event.add_long_track(collision, momentum, event.random.sign());
  }
  return event;
}

/// A kink at each hit, and one where the line from the beam crosses the foil.
std::vector<Kink> kinks_of(const ToyTrack& track, const TrackState& at_beam, double p) {
  const double variance = module_kink_variance(p, at_beam.tx, at_beam.ty);
  const double to_foil = std::copysign(velo_foil_radius / std::hypot(at_beam.tx, at_beam.ty), track.momentum.z);
  std::vector<Kink> kinks{{at_beam.z + to_foil, velo_foil_share * variance}};
  for (const VeloHit& hit : track.hits) kinks.push_back({hit.z, variance});
  return kinks;
}

void expect_same_line(const TrackState& line, const LineFit& expected) {
  EXPECT_NEAR(line.x, expected.x, 0.02 * std::sqrt(expected.position_variance));
  EXPECT_NEAR(line.y, expected.y, 0.02 * std::sqrt(expected.position_variance));
  EXPECT_NEAR(line.tx, expected.tx, 0.02 * std::sqrt(expected.slope_variance));
  EXPECT_NEAR(line.ty, expected.ty, 0.02 * std::sqrt(expected.slope_variance));
}

void expect_same_fit(const auto& fit, const ProjectionCovariance& covariance, const LineFit& expected) {
  expect_same_line(fit.state, expected);
  EXPECT_NEAR(covariance.position / expected.position_variance, 1, 0.01);
  EXPECT_NEAR(covariance.position_slope / expected.position_slope_covariance, 1, 0.01);
  EXPECT_NEAR(covariance.slope / expected.slope_variance, 1, 0.01);
  EXPECT_NEAR(fit.chi2, expected.chi2, 0.01 * (1 + expected.chi2));
}

TEST(FitVeloTracks, EqualsLeastSquaresForwardsAndBackwards) {
  const ToyEvent event = event_with_long_tracks(0);
  const ToyResult result =
      event.reconstruct({"fit_velo_tracks.typical_pt=500", "fit_velo_tracks.typical_pt_weight=1e6"});
  ASSERT_EQ(result.beam_states.size(), event.velo_tracks.size());
  for (size_t index = 0; index < event.velo_tracks.size(); ++index) {
    SCOPED_TRACE(index);
    const ToyTrack& track = event.velo_tracks[index];
    const TrackState &line = result.beam_states[index].state, &end = result.end_states[index];
    const VeloHit &low = track.hits.front(), &high = track.hits.back();
    const double angle = std::atan2(std::hypot(high.x - low.x, high.y - low.y), high.z - low.z);
    const auto kinks = kinks_of(track, line, 500 / std::sin(angle));
    const BeamState& fit = result.beam_states[index];
    for (const ProjectionCovariance& covariance : {fit.x_covariance, fit.y_covariance}) {
      expect_same_fit(fit, covariance, fit_line(track.hits, velo_hit_error, kinks, line.z));
    }
    EXPECT_EQ(result.beam_states[index].is_backward, track.momentum.z < 0);
    EXPECT_NEAR((line.x - event.beam.x) * line.tx + (line.y - event.beam.y) * line.ty, 0, 1e-4);
    EXPECT_EQ(end.z, track.hits.back().z);
    expect_same_line(end, fit_line(track.hits, velo_hit_error, kinks, end.z));
  }
}

TEST(MakeParticles, EqualsLeastSquaresWithTheMeasuredMomentum) {
  ToyEvent event = event_with_long_tracks(100);
  event.long_tracks[7].is_muon = true;
  const ToyResult result = event.reconstruct();
  ASSERT_EQ(result.particles.size(), event.long_tracks.size());
  for (size_t index = 0; index < event.long_tracks.size(); ++index) {
    SCOPED_TRACE(index);
    const ToyTrack& track = event.long_tracks[index];
    const Particle& particle = result.particles[index];
    const double p = 1 / abs(track.q_over_p);
    expect_same_fit(particle, particle.covariance,
                    fit_line(track.hits, velo_hit_error, kinks_of(track, particle.state, p), particle.state.z));
    EXPECT_EQ(particle.degrees_of_freedom, 2 * track.hits.size() - 4);
    EXPECT_EQ(particle.q_over_p, track.q_over_p);
    EXPECT_NEAR(particle.p, p, 1e-6 * p);
    EXPECT_NEAR(particle.pt, std::hypot(track.momentum.x, track.momentum.y), 4 * p * sqrt(particle.covariance.slope));
    EXPECT_EQ(particle.is_muon, index == 7);
  }
}

TEST(MakeParticles, PromptTracksHaveTheChi2sOfTheirDegreesOfFreedom) {
  const ToyResult result = event_with_long_tracks(1000).reconstruct();
  Residuals pulls;
  double chi2 = 0, degrees_of_freedom = 0, ip_chi2 = 0;
  for (const Particle& particle : result.particles) {
    pulls.add((particle.state.x_at(collision.z) - collision.x) / sqrt(particle.covariance.position));
    chi2 += particle.chi2;
    degrees_of_freedom += particle.degrees_of_freedom;
    ip_chi2 += particle.ip_chi2;
  }
  EXPECT_NEAR(pulls.resolution(), 1, 0.08);
  EXPECT_NEAR(chi2 / degrees_of_freedom, 1, 0.05);
  EXPECT_NEAR(ip_chi2 / 1000, 2, 0.2);
}

TEST(MakeParticles, ImpactParameterIsToTheClosestVertex) {
  ToyEvent event(2);
  for (const float z : {-60.F, 0.F, 9.F}) event.add_collision({0, 0.02F, z}, 15);
  for (int track = 0; track < 100; ++track) {
    const Vector3 origin{0.3F * event.random.uniform(), 0, static_cast<float>(event.random.uniform(-80, 30))};
    event.add_long_track(origin, event.random_momentum(2 * GeV), 1);
  }
  const ToyResult result = event.reconstruct();
  ASSERT_GE(result.vertices.size(), 3);
  ASSERT_EQ(result.particles.size(), 100);
  for (const Particle& particle : result.particles) {
    const PrimaryVertex& own = result.vertices.at(particle.primary_vertex);
    EXPECT_NEAR(particle.ip, distance_to_line(own.position, particle.state), 1e-4 * particle.ip + 0.01 * um);
    EXPECT_NEAR(particle.ip_chi2, chi2_of_passing(particle, own), 1e-3 * (1 + particle.ip_chi2));
    for (const PrimaryVertex& other : result.vertices) {
      EXPECT_LT(particle.ip, 1.001 * distance_to_line(other.position, particle.state));
    }
  }
}

TEST(MakeParticles, WithoutAVertexNothingIsDisplaced) {
  ToyEvent event(3);
  event.add_long_track({1, 0, 0}, {0, 1 * GeV, 20 * GeV}, 1);
  const Particle particle = event.reconstruct().particles.at(0);
  EXPECT_EQ(particle.primary_vertex, no_vertex);
  EXPECT_EQ(particle.ip, 0);
  EXPECT_EQ(particle.ip_chi2, 0);
}

TEST(MakeParticles, TracksAtTheEdgesGiveNumbers) {
  ToyEvent event(4);
  event.add_collision({0, 0, 0}, 20);
  const std::vector<std::vector<VeloHit>> shapes = {
      {{8, 3, 100}, {8, 3, 125}, {8, 3, 150}},     // parallel to the beam
      {{0, 0, 100}, {0, 0, 125}, {0, 0, 150}},     // on it
      {{8, 3, 100}, {9, 3, 100}, {12, 4, 125}},    // two hits in one plane
      {{6, 0, 100}, {-6, 20, 125}, {30, 0, 150}},  // no line at all
      {{6, 0, 100}, {7, 0, 125}, {8, 0, 150}},
  };
  for (const std::vector<VeloHit>& hits : shapes) {
    for (const float q_over_p : {0.F, 1e-4F, -1e-4F, 1e-2F}) {
      event.long_tracks.push_back({.q_over_p = q_over_p, .hits = hits, .is_muon = true});
    }
  }
  const ToyResult result = event.reconstruct({"make_track_pairs.max_track_chi2=1e30", "make_track_pairs.min_sum_pt=0",
                                              "make_track_pairs.muon_min_pt=0", "make_track_pairs.muon_max_doca=100"});
  ASSERT_EQ(result.particles.size(), 20);
  for (const Particle& track : result.particles) {
    EXPECT_TRUE(std::isfinite(track.state.x + track.state.y + track.state.z + track.state.squared_slope()));
    for (const float value : {track.p, track.pt, track.chi2, track.ip, track.ip_chi2, track.covariance.position}) {
      EXPECT_TRUE(std::isfinite(value) && value >= 0) << value;
    }
  }
  EXPECT_GE(result.pairs.size(), 30);
  for (const TrackPair& pair : result.pairs) {
    for (const float value : {dot(pair.position, pair.position), dot(pair.momentum, pair.momentum), pair.vertex_chi2,
                              pair.doca, pair.ip, pair.flight_chi2}) {
      EXPECT_TRUE(std::isfinite(value) && value >= 0) << value << " for " << pair.first << " and " << pair.second;
    }
  }
}

}  // namespace
}  // namespace blau::test
