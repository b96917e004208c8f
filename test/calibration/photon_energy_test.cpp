#include "main/calibrate/photon_energy.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "device/event/units.hpp"
#include "input/simulation/ecal_response.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/species.hpp"

namespace blau::test {
namespace {

using namespace simulated;

/// The mean of what is measured over what was there, for photons all over a cell, on top of an even level of counts.
double mean_response(const EcalGeometry& ecal, const PhotonMeter& meter, uint32_t seed, double et, int16_t level) {
  constexpr int photons = 60;
  Random random(seed, 0);
  double sum = 0;
  for (int photon = 0; photon < photons; ++photon) {
    const double reach = ecal.side(seed) / 2;
    const Vector point{ecal.centres[seed].x + random.uniform(-reach, reach),
                       ecal.centres[seed].y + random.uniform(-reach, reach), ecal.shower_maximum.z0};
    const double distance = std::hypot(point.x, point.y, point.z),
                 energy = et * distance / std::hypot(point.x, point.y);
    const Impact impact{
        .pdg_code = pdg::photon, .momentum = energy, .position = point, .direction = 1 / distance * point};
    std::vector<int16_t> counts;
    for (const int32_t count : digitise_ecal(ecal, shower_in_ecal(ecal, {impact}, random), random)) {
      counts.push_back(static_cast<int16_t>(count + level));
    }
    const EnergyParts parts = meter.measure({counts.data(), EcalGeometry::cell_count}, seed).value().parts;
    sum += std::accumulate(parts.begin(), parts.end(), 0.) / energy;
  }
  return sum / photons;
}

TEST(PhotonEnergy, IsRightInEveryRegionAtAnyEnergyAndCrowding) {
  const auto geometry = nominal_geometry();
  const EcalGeometry& ecal = geometry->ecal;
  const PhotonMeter meter(ecal);
  for (const uint32_t seed :
       {ecal.cell_at(2500, 0, 12650), ecal.cell_at(1400, 0, 12650), ecal.cell_at(600, 0, 12650)}) {
    EXPECT_NEAR(mean_response(ecal, meter, seed, 500 * MeV, 8), 1, 0.03) << seed;
    EXPECT_NEAR(mean_response(ecal, meter, seed, 4 * GeV, 0), 1, 0.015) << seed;
  }

  const uint32_t seed = ecal.cell_at(600, 0, 12650);
  std::vector<int16_t> counts(EcalGeometry::cell_count);
  counts[seed] = 200;
  EXPECT_TRUE(meter.measure({counts.data(), EcalGeometry::cell_count}, seed));
  for (const int32_t spoilt : {int32_t{EcalCounts::no_value}, EcalGeometry::highest_count}) {
    counts[seed + 1] = static_cast<int16_t>(spoilt);
    EXPECT_FALSE(meter.measure({counts.data(), EcalGeometry::cell_count}, seed)) << spoilt;
  }
}

}  // namespace
}  // namespace blau::test
