// Decays and the transport, against conservation laws, another integrator, and figures of LHCb's simulation.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "device/event/units.hpp"
#include "host/conditions/transport.hpp"
#include "input/simulation/decay.hpp"
#include "input/simulation/flight.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/particle_transport.hpp"
#include "input/simulation/species.hpp"

namespace blau::simulated {
namespace {

double quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  return values.at(static_cast<size_t>(share * static_cast<double>(values.size())));
}

double width(const std::vector<double>& values) { return (quantile(values, 0.84) - quantile(values, 0.16)) / 2; }

void expect_conservation(const Particle& mother, const std::vector<Particle>& daughters) {
  Vector momentum = mother.momentum;
  double missing_energy = energy(mother);
  int missing_charge = charge(mother.pdg_code);
  for (const Particle& daughter : daughters) {
    momentum = momentum - daughter.momentum;
    missing_energy -= energy(daughter);
    missing_charge -= charge(daughter.pdg_code);
  }
  EXPECT_LT(length(momentum) + abs(missing_energy), 1e-5 * energy(mother)) << mother.pdg_code;
  EXPECT_EQ(missing_charge, 0) << mother.pdg_code;
}

TEST(Species, EveryDecayModeConservesChargeEnergyAndMomentum) {
  Random random(1, 1);
  for (const int32_t code : {111, 211, 321, 310, 130, 221, 3122, 3112, 3222, 3312, 3322, 3334}) {
    double shares = 0;
    for (const DecayMode& mode : species(code).modes) {
      shares += mode.share;
      for (int trial = 0; trial < 20; ++trial) {
        const Particle mother = make_particle(trial % 2 == 0 ? code : antiparticle(code), {300, -700, 2e4});
        expect_conservation(mother, decay_to(mother, mode.daughters, random));
      }
    }
    EXPECT_NEAR(shares, 1, 1e-9) << code;
  }
}

TEST(Flight, AgreesWithTheReconstructionsIntegratorInBothPolarities) {
  Random random(3, 1);
  for (const float polarity : {-1.F, 1.F}) {
    const FieldMap field = FieldMap::dipole_model(polarity);
    for (int trial = 0; trial < 50; ++trial) {
      const Vector slopes{random.uniform(-0.1, 0.1), random.uniform(-0.2, 0.2), 1};
      Flight flight{0, pdg::muon, random.sign(), 105.7, random.uniform(3 * GeV, 30 * GeV), {}, unit(slopes)};
      while (flight.position.z < 9000 * mm) {
        const double z = flight.position.z + random.uniform(10, 400);
        ASSERT_EQ(fly_to(flight, field, z), Arrival::arrived);
        ASSERT_EQ(flight.position.z, z);
      }
      const Trajectory expected =
          propagate(field, {0, 0, 0, slopes.x, slopes.y, flight.charge / flight.momentum}, flight.position.z, 50);
      // That is 0.06% of the bend.
      EXPECT_NEAR(flight.position.x, expected.x, 3 * GeV * mm / flight.momentum);
      EXPECT_NEAR(flight.position.y, expected.y, 3 * GeV * mm / flight.momentum);
    }
  }
}

class Transported : public testing::Test {
protected:
  /// The crossings of the particle itself, without those of its secondaries.
  Crossings shoot(int32_t pdg_code, double momentum, double eta) {
    const SineAndCosine azimuth = random.azimuth();
    const Vector direction = unit({azimuth.cosine, azimuth.sine, std::sinh(eta)});
    std::vector<Particle> particles{make_particle(random.sign() * pdg_code, momentum * direction)};
    last_charge = charge(particles[0].pdg_code);
    Crossings crossings = transport_particles(*geometry, planes, particles, random);
    for (auto* list : {&crossings.velo, &crossings.ut, &crossings.scifi, &crossings.muon}) {
      std::erase_if(*list, [](const Crossing& crossing) { return crossing.particle != 0; });
    }
    return crossings;
  }

  std::shared_ptr<const Geometry> geometry = nominal_geometry();
  std::vector<Plane> planes = make_planes(*geometry);
  Random random{4, 1};
  int last_charge = 0;
};

TEST_F(Transported, PionsScatterAsInLhcbsSimulation) {
  // Each is the position less its prediction from the VELO and the momentum, times the momentum, in mm GeV.
  // The slope is in mrad GeV.
  std::map<std::string, std::vector<double>> residuals;
  for (int trial = 0; trial < 3000; ++trial) {
    const double momentum = random.uniform(2.5 * GeV, 9 * GeV);
    const Crossings crossings = shoot(pdg::pion, momentum, random.uniform(2.4, 4.7));
    if (crossings.velo.size() < 3 || crossings.ut.size() != 4 || crossings.scifi.size() != 12) continue;
    const Vector last = crossings.velo.back().position;
    const Vector chord = last - crossings.velo[crossings.velo.size() - 2].position;
    const Trajectory start{last.x, last.y, last.z, chord.x / chord.z, chord.y / chord.z, last_charge / (momentum - 15)};
    const auto compare = [&](const std::string& name, const Crossing& crossing) {
      const Trajectory expected = propagate(geometry->field, start, crossing.position.z, 500);
      residuals[name + " x"].push_back((crossing.position.x - expected.x) * momentum / GeV * last_charge);
      residuals[name + " y"].push_back((crossing.position.y - expected.y) * momentum / GeV);
    };
    compare("UT", crossings.ut[1]);
    compare("T1", crossings.scifi[1]);
    compare("T3", crossings.scifi[10]);
    const double lever = crossings.scifi[10].position.z - crossings.scifi[1].position.z;
    residuals["SciFi tx"].push_back((residuals["T3 x"].back() - residuals["T1 x"].back()) / lever * 1000);
  }
  const std::map<std::string, double> in_lhcb{{"UT x", 9.5}, {"UT y", 9.3}, {"T1 x", 51},      {"T1 y", 45},
                                              {"T3 x", 65},  {"T3 y", 58},  {"SciFi tx", 10.6}};
  for (const auto& [name, expected] : in_lhcb) {
    RecordProperty(name, std::to_string(width(residuals[name])));
    EXPECT_NEAR(width(residuals[name]), expected, 0.15 * expected) << name;
  }
  const std::vector<double>& at_t1 = residuals["T1 x"];
  // A wrong energy loss would move the median.
  EXPECT_NEAR(quantile(at_t1, 0.5), 0, 4);
  const double limit = 3 * width(at_t1);
  const auto in_tails = std::count_if(at_t1.begin(), at_t1.end(), [&](double value) { return abs(value) > limit; });
  const double tail_share = static_cast<double>(in_tails) / static_cast<double>(at_t1.size());
  RecordProperty("tails", std::to_string(tail_share));
  EXPECT_NEAR(tail_share, 0.035, 0.012);
}

TEST_F(Transported, MuonsGetAsFarAsTheirEnergyTakesThemAndPionsSeldomDo) {
  const auto mean_stations = [&](int32_t pdg_code, double momentum) {
    double sum = 0;
    for (int trial = 0; trial < 200; ++trial) sum += static_cast<double>(shoot(pdg_code, momentum, 3.5).muon.size());
    return sum / 200;
  };
  EXPECT_NEAR(mean_stations(pdg::muon, 3.5 * GeV), 2, 0.2);
  EXPECT_NEAR(mean_stations(pdg::muon, 10 * GeV), 4, 0.05);
  EXPECT_LT(mean_stations(pdg::pion, 10 * GeV), 0.2);
  EXPECT_EQ(mean_stations(pdg::electron, 10 * GeV), 0);
}

TEST_F(Transported, ElectronsRadiateBeforeTheMagnet) {
  // The bend tells the momentum that is left. In LHCb's simulation the median share is 0.9.
  const auto median_bend = [&](int32_t pdg_code) {
    std::vector<double> bends;
    for (int trial = 0; trial < 400; ++trial) {
      const Crossings crossings = shoot(pdg_code, 6 * GeV, 3.3);
      if (crossings.ut.empty() || crossings.scifi.size() != 12) continue;
      bends.push_back(abs(crossings.scifi[0].direction.x - crossings.ut[0].direction.x));
    }
    return quantile(bends, 0.5);
  };
  const double of_muons = median_bend(pdg::muon);
  EXPECT_NEAR(of_muons / median_bend(pdg::electron), 0.9, 0.05);
}

}  // namespace
}  // namespace blau::simulated
