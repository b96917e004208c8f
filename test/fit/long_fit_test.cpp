// The fit against Runge-Kutta trajectories through the whole field map, with known scattering and errors.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "checker/statistics.hpp"
#include "device/fit/fit_long_tracks.hpp"
#include "fit/given_whole_tracks.hpp"
#include "host/conditions/fit_planes.hpp"
#include "host/conditions/transport.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "stream/static_sequence.hpp"
#include "support/pipeline.hpp"

namespace blau::test {
namespace {

using Track = GivenWholeTracks::Track;

constexpr auto fitting = steps(step<GiveWholeTracks>(), step<FitLongTracks>());
constexpr float scattering = 13.6F * MeV, ut_error = 55 * um, scifi_error = 80 * um;

/// Tracks from the beam that lose no energy. The fit is told their errors, and a q/p that is up to 2% wrong.
class Spectrometer {
public:
  /// `smearing` scales the scattering and the errors of the hits.
  Spectrometer(float polarity, double smearing, uint32_t count)
      : geometry_(nominal_geometry(polarity)), model_(make_fit_model(*geometry_)), smearing_(smearing) {
    while (tracks.size() < count) add_track();
  }

  std::vector<LongFit> fit() {
    auto given = std::make_shared<GivenWholeTracks>();
    given->count = tracks.size();
    std::ranges::copy(tracks, given->tracks.begin());
    Conditions conditions;
    conditions.add(given);
    conditions.add(model_);
    conditions.add(std::make_shared<BeamLine>());
    Sequence sequence = checked_sequence<fitting>("fitting");
    for (const std::string setting : {"scattering=13.6", "ut_error_scale=1", "scifi_error=0.08", "energy_loss=0"}) {
      sequence.set("fit_long_tracks." + setting);
    }
    std::vector<LongFit> fits;
    const auto keep = [&](const Results& results, uint32_t event, size_t /*position*/) {
      const auto rows = results.rows<LongFits>(event);
      for (uint32_t row = 0; row < rows.size(); ++row) fits.push_back(rows[row]);
    };
    failures = run_sequence(sequence, conditions, std::vector<RawEvent>(1), keep)["long_fit_failed"];
    EXPECT_EQ(fits.size(), tracks.size());
    return fits;
  }

  std::vector<Track> tracks;
  /// At each track's first hit.
  std::vector<Trajectory> truth;
  uint64_t failures = 0;

private:
  float measure(double value, double error) { return static_cast<float>(value + smearing_ * error * random_.normal()); }

  Trajectory fly(const Trajectory& state, double z) const { return propagate(geometry_->field, state, z, 150 * mm); }

  /// By an angle that is the same in all directions around the track. `width` is momentum times that angle.
  void scatter(Trajectory& state, double width) {
    const double stretch = std::hypot(1, state.tx, state.ty), azimuth = std::atan2(state.ty, state.tx);
    const double angle = smearing_ * width * abs(state.q_over_p);
    const double outwards = angle * square(stretch) * random_.normal(), around = angle * stretch * random_.normal();
    state.tx += outwards * std::cos(azimuth) - around * std::sin(azimuth);
    state.ty += outwards * std::sin(azimuth) + around * std::cos(azimuth);
  }

  void cross(uint32_t place, Trajectory& state, Track& track) {
    const FitPlane& plane = model_->planes[place];
    state = fly(state, plane.z);
    if (const uint32_t layer = place - FitModel::first_ut; layer < GivenWholeTracks::in_ut) {
      // The UT's staves are staggered.
      const Trajectory at = fly(state, plane.z + random_.uniform(-7 * mm, 7 * mm));
      track.ut[layer] = {.x0 = measure(at.x - plane.dxdy * at.y, ut_error),
                         .z = static_cast<float>(at.z),
                         .variance = square(ut_error)};
      track.found.ut_hits[layer] = GivenWholeTracks::in_ut * tracks.size() + layer;
    }
    if (const uint32_t layer = place - FitModel::first_scifi; layer < GivenWholeTracks::in_scifi) {
      const Trajectory at = fly(state, plane.z + plane.dzdy * state.y);
      track.scifi[layer] = {measure(at.x - plane.dxdy * at.y, scifi_error), plane.z};
      track.found.scifi_hits[layer] = GivenWholeTracks::in_scifi * tracks.size() + layer;
    }
    const float thickness = plane.material.at(static_cast<float>(state.x), static_cast<float>(state.y));
    scatter(state, scattering * std::sqrt(thickness * std::hypot(1, state.tx, state.ty)));
  }

  /// Adds none if it misses the SciFi.
  void add_track() {
    const double p = 2 * GeV * std::pow(50, random_.uniform());
    const Trajectory origin{
        .tx = random_.uniform(-0.28, 0.28), .ty = random_.uniform(-0.23, 0.23), .q_over_p = random_.sign() / p};
    const Trajectory first = fly(origin, 50 * mm);
    Trajectory state = first;
    Track track{{.velo_track = static_cast<uint32_t>(tracks.size())}};
    for (VeloHit& hit : track.velo) {
      hit = {measure(state.x, velo_hit_error), measure(state.y, velo_hit_error), static_cast<float>(state.z)};
      scatter(state, velo_module_scattering);
      state = fly(state, state.z + 50 * mm);
    }
    for (uint32_t place = 0; place < FitModel::plane_count; ++place) {
      cross(place, state, track);
      if (!(abs(state.x) < 3000 * mm && abs(state.y) < 2400 * mm)) return;
    }
    track.found.q_over_p = static_cast<float>(origin.q_over_p * random_.uniform(0.98, 1.02));
    track.found.end_state = {measure(state.x, 0.1 * mm), measure(state.y, 1 * mm), static_cast<float>(state.z),
                             measure(state.tx, 3e-4), measure(state.ty, 1e-3)};
    tracks.push_back(track);
    truth.push_back(first);
  }

  std::shared_ptr<const Geometry> geometry_;
  std::shared_ptr<FitModel> model_;
  double smearing_;
  simulated::Random random_{1, 0};
};

TEST(FitLongTracks, FindsTheMomentumOfAnUndisturbedTrackInEitherPolarity) {
  for (const float polarity : {-1.F, 1.F}) {
    Spectrometer spectrometer(polarity, 0, 300);
    const std::vector<LongFit> fits = spectrometer.fit();
    Residuals errors;
    for (size_t index = 0; index < fits.size(); ++index) {
      SCOPED_TRACE(index);
      const Trajectory& truth = spectrometer.truth[index];
      errors.add(static_cast<float>(fits[index].q_over_p / truth.q_over_p - 1));
      EXPECT_NEAR(fits[index].q_over_p, truth.q_over_p, fits[index].q_over_p_error);
      EXPECT_LT(fits[index].chi2(), 1);
      EXPECT_NEAR(fits[index].state.x_at(static_cast<float>(truth.z)), truth.x, 1 * um);
      EXPECT_NEAR(fits[index].state.tx, truth.tx, 0.1 * sqrt(fits[index].covariance.slope));
    }
    EXPECT_NEAR(errors.median(), 0, 2e-4);
    EXPECT_LT(errors.resolution(), 3e-4);
  }
}

TEST(FitLongTracks, HasHonestErrorsAndEachChi2HasItsDegreesOfFreedom) {
  Spectrometer spectrometer(-1, 1, 1000);
  for (size_t index = 0; index < spectrometer.tracks.size(); ++index) {
    LongTrack& found = spectrometer.tracks[index].found;
    if (index % 2 == 0) found.scifi_hits[index / 2 % 12] = no_hit;
    if (index % 3 == 0) found.ut_hits[index / 3 % 4] = no_hit;
    if (index % 5 == 0) found.ut_hits.fill(no_hit);
  }
  const std::vector<LongFit> fits = spectrometer.fit();
  Residuals pulls, velo, ut, scifi, match;
  for (size_t index = 0; index < fits.size(); ++index) {
    const LongFit& fit = fits[index];
    pulls.add(static_cast<float>(fit.q_over_p - spectrometer.truth[index].q_over_p) / fit.q_over_p_error);
    velo.add(fit.velo_chi2 - static_cast<float>(fit.velo_degrees_of_freedom));
    ut.add(fit.ut_chi2 - static_cast<float>(fit.ut_degrees_of_freedom));
    scifi.add(fit.scifi_chi2 - static_cast<float>(fit.scifi_degrees_of_freedom));
    match.add(fit.match_chi2 - LongFit::match_degrees_of_freedom);
  }
  EXPECT_NEAR(pulls.resolution(), 1, 0.08);
  EXPECT_NEAR(pulls.median(), 0, 0.12);
  for (const Residuals& excess : {velo, ut, scifi, match}) EXPECT_NEAR(excess.mean(), 0, 0.35);
}

TEST(FitLongTracks, AWrongUtHitLeavesTheMomentumThatNoUtHitsGive) {
  Spectrometer spectrometer(-1, 1, 200);
  const std::vector<LongFit> clean = spectrometer.fit();
  for (size_t index = 0; index < clean.size(); ++index) spectrometer.tracks[index].ut[index % 4].x0 += 3 * mm;
  const std::vector<LongFit> spoilt = spectrometer.fit();
  for (Track& track : spectrometer.tracks) track.found.ut_hits.fill(no_hit);
  const std::vector<LongFit> without = spectrometer.fit();
  for (size_t index = 0; index < clean.size(); ++index) {
    EXPECT_EQ(spoilt[index].ut_outliers, 4);
    EXPECT_EQ(spoilt[index].q_over_p, without[index].q_over_p);
    EXPECT_EQ(spoilt[index].match_chi2, clean[index].match_chi2);
  }
  EXPECT_LT(std::ranges::count(clean, 4U, &LongFit::ut_outliers), 4);
}

TEST(FitLongTracks, HalvesOfDifferentTracksDoNotMatch) {
  Spectrometer spectrometer(-1, 1, 200);
  for (Track& track : spectrometer.tracks) track.found.velo_track = (track.found.velo_track + 1) % 200;
  for (const LongFit& fit : spectrometer.fit()) {
    EXPECT_GT(fit.match_chi2 + fit.scifi_chi2, 30);
    EXPECT_TRUE(std::isfinite(fit.q_over_p + fit.chi2()));
  }
}

TEST(FitLongTracks, NonsenseStillGivesNumbers) {
  Spectrometer spectrometer(-1, 0, 5);
  std::vector<Track>& tracks = spectrometer.tracks;
  tracks[0].found.q_over_p = 0;
  tracks[1].found.q_over_p = 1 / (10 * MeV);
  tracks[2].found.scifi_hits.fill(no_hit);
  tracks[3].velo.fill({0, 0, 100});
  tracks[4].found.end_state.tx = 1e12;
  const std::vector<LongFit> fits = spectrometer.fit();
  for (const LongFit& fit : fits) {
    for (const float value : {abs(fit.q_over_p), fit.q_over_p_error, fit.chi2(), fit.covariance.position}) {
      EXPECT_TRUE(std::isfinite(value) && value >= 0) << value;
    }
  }
  EXPECT_GE(spectrometer.failures, 1);
  EXPECT_EQ(fits.at(4).q_over_p, tracks[4].found.q_over_p);
  EXPECT_GT(fits.at(4).chi2(), 1e5);
}

}  // namespace
}  // namespace blau::test
