// The calorimeter, spill-over and the geometry's part in an event.

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "device/ecal/decode_ecal.hpp"
#include "device/event/units.hpp"
#include "host/event/truth_banks.hpp"
#include "input/simulation/ecal_response.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "input/simulation/sort_by_key.hpp"
#include "input/simulation/species.hpp"
#include "input/simulation/spill_over.hpp"
#include "stream/static_sequence.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau::simulated {
namespace {

const std::shared_ptr<const Geometry>& nominal() {
  static const auto geometry = nominal_geometry();
  return geometry;
}

struct Spread {
  double mean = 0, deviation = 0;

  explicit Spread(const std::vector<double>& values) {
    const auto count = static_cast<double>(values.size());
    for (const double value : values) mean += value / count;
    for (const double value : values) deviation += square(value - mean) / count;
    deviation = std::sqrt(deviation);
  }
};

class Calorimeter : public testing::Test {
protected:
  std::vector<float> shoot(int32_t pdg_code, double momentum, double x, double y) {
    const Vector position{x, y, ecal.front.z0};
    return shower_in_ecal(ecal, {{pdg_code, species(pdg_code).mass, momentum, position, unit(position)}}, random);
  }

  /// The energy in all cells, over the momentum.
  std::vector<double> responses(int32_t pdg_code, double momentum) {
    std::vector<double> list(300);
    for (double& response : list) {
      const double x = random.uniform(600, 3000);
      const std::vector<float> energies = shoot(pdg_code, momentum, x, random.uniform(-2000, 2000));
      response = std::accumulate(energies.begin(), energies.end(), 0.) / momentum;
    }
    return list;
  }

  const EcalGeometry& ecal = nominal()->ecal;
  Random random{5, 1};
};

TEST_F(Calorimeter, MeasuresPhotonsAndElectronsWithThePublishedResolution) {
  for (const int32_t code : {pdg::photon, pdg::electron}) {
    for (const double energy : {2., 50.}) {
      const Spread response(responses(code, energy * GeV));
      EXPECT_NEAR(response.mean, 1, 0.015);
      EXPECT_NEAR(response.deviation / std::hypot(0.1 / std::sqrt(energy), 0.01), 1, 0.15);
    }
  }
}

TEST_F(Calorimeter, AShowerIsNarrowAndCentredOnItsPhoton) {
  // The corner of four inner cells, at the depth of the shower's maximum.
  const double corner = 15 * ecal.module_size / 3, shrink = ecal.front.z0 / ecal.shower_maximum.z0;
  double all = 0, near = 0, moment = 0;
  for (int trial = 0; trial < 30; ++trial) {
    const std::vector<float> energies = shoot(pdg::photon, 20 * GeV, corner * shrink, 0);
    for (uint32_t cell = 0; cell < energies.size(); ++cell) {
      const EcalCentre centre = ecal.centres[cell];
      all += energies[cell];
      near += std::hypot(centre.x - corner, centre.y) < 30 * mm ? energies[cell] : 0;
      moment += energies[cell] * (centre.x - corner);
    }
  }
  // Those cells reach 41 mm from the axis, and 35 mm hold 80%.
  EXPECT_NEAR(near / all, 0.87, 0.03);
  EXPECT_NEAR(moment / all, 0, 1 * mm);
}

TEST_F(Calorimeter, MuonsOnlyIoniseAndHadronsLeaveAPart) {
  EXPECT_NEAR(Spread(responses(pdg::muon, 10 * GeV)).mean * 10 * GeV, 400 * MeV, 50 * MeV);
  std::vector<double> pions = responses(pdg::pion, 10 * GeV);
  std::ranges::sort(pions);
  // With 1.1 interaction lengths, a third pass through.
  EXPECT_NEAR(pions[pions.size() / 4], 0.04, 0.01);
  EXPECT_NEAR(pions[pions.size() / 2], 0.25, 0.1);
  EXPECT_LT(pions[pions.size() * 80 / 100], 0.7);
  EXPECT_EQ(std::ranges::max(shoot(pdg::photon, 10 * GeV, 0, 0)), 0);
}

TEST_F(Calorimeter, CountsFollowTheGainsAndHaveNoise) {
  const std::vector<int32_t> counts =
      digitise_ecal(ecal, std::vector<float>(EcalGeometry::cell_count, 3 * GeV), random);
  std::vector<double> errors(counts.size());
  for (uint32_t cell = 0; cell < counts.size(); ++cell) {
    errors[cell] = (ecal.energy(cell, counts[cell]) - 3 * GeV) / ecal.gains[cell];
  }
  EXPECT_NEAR(Spread(errors).mean, 0, 0.06);
  EXPECT_NEAR(Spread(errors).deviation, 1.25, 0.06);
}

constexpr auto decoding = steps(step<DecodeEcal>());

TEST(SimulatedEcal, DecodesWithoutFaultsAndIsAsBusyAsLhcbs) {
  const std::vector<RawEvent> events = test::simulate_events(*nominal(), 25);
  double cells = 0, energy = 0, velo_hits = 0;
  const auto add_up = [&](const Results& results, uint32_t event, size_t position) {
    EXPECT_THAT(results.errors(event), testing::IsEmpty());
    const auto counts = results.rows<EcalCounts>(event);
    ASSERT_EQ(counts.size(), EcalGeometry::cell_count);
    for (uint32_t cell = 0; cell < counts.size(); ++cell) {
      cells += counts[cell] > 10 ? 1 : 0;
      energy += nominal()->ecal.energy(cell, counts[cell]);
    }
    for (const RawBank& bank : events[position].banks) {
      if (bank.type == BankType::velo_clusters) velo_hits += static_cast<double>(bank.payload.size()) / 4 - 1;
    }
  };
  test::run_sequence(checked_sequence<decoding>("ecal"), nominal(), events, add_up);
  // LHCb's ten events have 2065 VELO hits on average.
  EXPECT_NEAR(cells / velo_hits * 2065, 720, 0.15 * 720);
  EXPECT_NEAR(energy / velo_hits * 2065, 1157 * GeV, 0.15 * 1157 * GeV);
}

TEST(SpillOver, GrowsWithPileUpAndBelongsToNoParticle) {
  Crossings collision;
  collision.ut.resize(200, {7, 1, {30, 40, 2400}, {0, 0, 1}});
  collision.scifi.resize(500, {7, 5, {300, 400, 8600}, {0.6, 0, 0.8}});
  for (const double pileup : {0., 4., 40.}) {
    const SpillOver spill_over({collision}, pileup);
    Random random(6, 1);
    Crossings crossings;
    for (int event = 0; event < 200; ++event) spill_over.add_to(crossings, random);
    EXPECT_NEAR(crossings.ut.size() / 200., 2 * pileup, 0.3 * pileup);
    EXPECT_NEAR(crossings.scifi.size() / 200., 110 * pileup, 15 * pileup);
    for (const Crossing& crossing : crossings.scifi) {
      ASSERT_EQ(crossing.particle, no_particle);
      ASSERT_GT(crossing.position.x * crossing.direction.x, 0);
    }
  }
}

using BankContents = std::vector<std::pair<BankType, std::vector<std::byte>>>;

BankContents first_event(const Geometry& geometry) {
  const RawEvent event = Simulation(geometry, {.seed = 3, .pileup = 4}).simulate(1);
  BankContents banks;
  for (const RawBank& bank : event.banks) banks.push_back({bank.type, {bank.payload.begin(), bank.payload.end()}});
  return banks;
}

TEST(SimulatedGeometry, WrittenFilesGiveTheSameEventAndTheEcalIsOptional) {
  const test::TemporaryFolder folder;
  write_geometry_files(nominal_geometry_files(), folder.path());
  BankContents expected = first_event(*nominal());
  EXPECT_TRUE(first_event(*load_geometry(folder.path())) == expected);

  std::filesystem::remove(folder / "ecal_geometry.bin");
  BankContents without = first_event(*load_geometry(folder.path()));
  const auto remove = [](BankContents& banks, BankType type) {
    return std::erase_if(banks, [&](const auto& bank) { return bank.first == type; });
  };
  EXPECT_GT(remove(expected, BankType::ecal_packed), 20);
  EXPECT_EQ(remove(without, BankType::ecal_packed), 0);
  EXPECT_EQ(without.size(), expected.size());
}

TEST(SimulatedGeometry, EachChargeBendsToTheOtherSideInTheOtherPolarity) {
  for (const float polarity : {-1.F, 1.F}) {
    const auto geometry = polarity < 0 ? nominal() : nominal_geometry(polarity);
    int soft_particles = 0, as_expected = 0;
    for (const RawEvent& event : test::simulate_events(*geometry, 6)) {
      const Truth truth = decode_truth(event).value();
      for (const TrueParticle& particle : truth.particles) {
        if (!particle.is_long || particle.p > 10 * GeV || particle.pt > 0.7 * GeV) continue;
        const float x = geometry->scifi.position(bit_field(particle.scifi_ids.back(), 0, 20), 0).x0;
        const float straight = 9400 * std::cos(particle.phi) / std::sinh(particle.eta);
        ++soft_particles;
        as_expected += (x - straight) * particle.charge * polarity < 0 ? 1 : 0;
      }
    }
    EXPECT_GT(soft_particles, 60);
    EXPECT_GT(as_expected, 0.97 * soft_particles);
  }
}

TEST(SortByKey, AgreesWithAStableSort) {
  Random random(7, 1);
  for (const uint32_t mask : {0U, 0xFU, 0x3F000U, 0x80001001U, ~0U}) {
    std::vector<std::pair<uint32_t, int>> items;
    for (int item = random.below(400); item > 0; --item) items.emplace_back(random.bits() & mask, item);
    auto expected = items;
    std::ranges::stable_sort(expected, {}, &std::pair<uint32_t, int>::first);
    sort_by_key(items, [](const auto& item) { return item.first; });
    EXPECT_EQ(items, expected);
  }
}

TEST(Random, QuickNormalsAndSmallPoissonMeansHaveTheRightMoments) {
  Random random(8, 1);
  std::vector<double> normals, products, exponentials, counts;
  for (int trial = 0; trial < 20000; ++trial) {
    const Random::Pair pair = random.quick_normals();
    normals.insert(normals.end(), {pair.first, pair.second});
    products.push_back(pair.first * pair.second);
    exponentials.push_back(random.quick_exponential());
    counts.push_back(random.poisson(0.3));
  }
  EXPECT_NEAR(Spread(normals).mean, 0, 0.02);
  EXPECT_NEAR(Spread(normals).deviation, 1, 0.015);
  EXPECT_NEAR(Spread(products).mean, 0, 0.025);
  EXPECT_NEAR(Spread(exponentials).mean, 1, 0.025);
  EXPECT_NEAR(Spread(counts).mean, 0.3, 0.015);
  EXPECT_NEAR(square(Spread(counts).deviation), 0.3, 0.02);
}

}  // namespace
}  // namespace blau::simulated
