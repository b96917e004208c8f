// Made-up pairs of photons in a patch of each region, so that few of them give a cell many.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/random.hpp"
#include "main/calibrate/calibration.hpp"
#include "stream/error.hpp"

namespace blau::test {
namespace {

using simulated::Random;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr uint32_t cell_count = EcalGeometry::cell_count;
constexpr uint32_t patch_side = 6;
/// The column and row of each region's patch.
constexpr std::array<std::array<int32_t, 2>, 3> corners{{{20, 12}, {20, 4}, {12, 4}}};

uint32_t cell_in_patch(uint32_t region, uint32_t place) {
  const auto [column, row] = corners[region];
  return EcalGeometry::area(region).cell(column + static_cast<int32_t>(place % patch_side),
                                         row + static_cast<int32_t>(place / patch_side));
}

std::vector<uint32_t> lit_cells() {
  std::vector<uint32_t> cells;
  for (uint32_t region = 0; region < corners.size(); ++region) {
    for (uint32_t place = 0; place < square(patch_side); ++place) cells.push_back(cell_in_patch(region, place));
  }
  return cells;
}

class GainFitting : public testing::Test, public Observer {
protected:
  void note(std::string_view /*text*/) override {}
  void warn(std::string_view /*text*/) override {}
  bool carry_on(const RunProgress& /*progress*/) override { return carries_on; }
  void end_progress() override {}

  /// A photon of 1 GeV, as the geometry's gains show it. What is not in the seed is in two of its neighbours.
  EnergyParts photon_in(uint32_t seed) {
    EnergyParts parts{static_cast<float>(in_seed / truth[seed])};
    for (int share = 0; share < 2; ++share) {
      const uint32_t place = random.below(8);
      parts[place + 1] += (1 * GeV - in_seed) / 2 / truth[geometry->ecal.neighbours[seed][place]];
    }
    return parts;
  }

  void add_pairs(int in_each_region, double pion_share = 0.6) {
    for (int pair = 0; pair < 3 * in_each_region; ++pair) {
      const uint32_t places = square(patch_side), first = random.below(places);
      const uint32_t second = (first + 1 + random.below(places - 1)) % places;
      const uint16_t seed = cell_in_patch(pair % 3, first), other = cell_in_patch(pair % 3, second);
      const double mass = random.chance(pion_share) ? pi0_mass * (1 + 0.06 * random.normal()) : random.uniform(40, 320);
      sample.candidates.push_back(
          {{seed, other}, {photon_in(seed), photon_in(other)}, static_cast<float>(mass / GeV), 0.5F, 1 * GeV});
    }
  }

  Calibration calibrate() { return {geometry->ecal, sample, 0.02, *this}; }

  std::shared_ptr<const Geometry> geometry = nominal_geometry();
  std::vector<double> truth = std::vector<double>(cell_count, 1);
  double in_seed = 800 * MeV;
  Random random{1, 0};
  PionSample sample;
  bool carries_on = true;
};

TEST_F(GainFitting, BringsCellsBackWithinTheirErrors) {
  for (const uint32_t cell : lit_cells()) truth[cell] = std::exp(0.1 * random.normal());
  add_pairs(12'000);
  const Calibration calibration = calibrate();
  const auto report = nlohmann::json::parse(calibration.json());
  double squares = 0, squared_pulls = 0;
  for (const uint32_t cell : lit_cells()) {
    EXPECT_EQ(report["cells"][cell]["calibrated"], true) << cell;
    const double residual = calibration.factors()[cell] - truth[cell];
    squares += square(residual / truth[cell]);
    squared_pulls += square(residual / report["cells"][cell]["error"].get<double>());
  }
  EXPECT_LT(sqrt(squares / lit_cells().size()), 0.015);
  // Made-up photons lack the part of the error that is the method's.
  EXPECT_NEAR(sqrt(squared_pulls / lit_cells().size()), 0.85, 0.25);
  EXPECT_EQ(report["is_significant"], true);
  for (const auto& region : report["regions"]) {
    EXPECT_NEAR(region["peak_after"]["mass"], pi0_mass, 0.7);
    EXPECT_LT(region["peak_after"]["width"], 0.9 * region["peak_before"]["width"].get<double>());
  }
}

TEST_F(GainFitting, LeavesRightGainsAlone) {
  add_pairs(8000);
  const Calibration calibration = calibrate();
  EXPECT_EQ(calibration.factors(), truth);
  EXPECT_THAT(calibration.text(), HasSubstr("108 of 6016 cells"));
  EXPECT_THAT(calibration.text(), HasSubstr("not significant"));
}

TEST_F(GainFitting, MendsOneCellAndNoOther) {
  const uint32_t cell = cell_in_patch(1, 14);
  truth[cell] = 1.4;
  add_pairs(8000);
  const std::vector<double> factors = calibrate().factors();
  EXPECT_NEAR(factors[cell], 1.4, 0.06);
  EXPECT_EQ(std::ranges::count(factors, 1), cell_count - 1);
}

TEST_F(GainFitting, GivesCellsWithFewPhotonsTheirRegionsFactor) {
  constexpr std::array<double, 3> scales{0.85, 1, 1.15};
  for (uint32_t cell = 0; cell < cell_count; ++cell) truth[cell] = scales[region_of(cell)];
  add_pairs(600);
  const std::vector<double> factors = calibrate().factors();
  for (uint32_t cell = 0; cell < cell_count; ++cell) {
    ASSERT_EQ(factors[cell], factors[EcalGeometry::area(region_of(cell)).first_cell]) << cell;
    ASSERT_NEAR(factors[cell] / truth[cell], 1, 0.015) << cell;
  }
}

TEST_F(GainFitting, RefusesFewPairsAndPairsWithoutAPeak) {
  EXPECT_THAT([&] { calibrate(); }, ThrowsMessage<Error>(HasSubstr("too few events")));
  add_pairs(30);
  EXPECT_THAT([&] { calibrate(); }, ThrowsMessage<Error>(HasSubstr("too few events")));
  add_pairs(3000, 0);
  EXPECT_THAT([&] { calibrate(); }, ThrowsMessage<Error>(HasSubstr("no clear pi0 peak")));
}

TEST_F(GainFitting, RefusesAPeakThatIsOutOfReach) {
  std::ranges::fill(truth, 1.4);
  add_pairs(600, 1);
  EXPECT_THAT([&] { calibrate(); }, ThrowsMessage<Error>(HasSubstr("right to 15%")));
}

TEST_F(GainFitting, RefusesGainsThatDoNotSettle) {
  // Each cell then mends what is mostly its neighbours' fault.
  in_seed = 200 * MeV;
  for (const uint32_t cell : lit_cells()) truth[cell] = std::exp(0.1 * random.normal());
  add_pairs(8000, 1);
  EXPECT_THAT([&] { calibrate(); }, ThrowsMessage<Error>(HasSubstr("did not settle")));
}

TEST_F(GainFitting, StopsWhenInterrupted) {
  add_pairs(600);
  carries_on = false;
  EXPECT_THAT([&] { calibrate(); }, ThrowsMessage<Error>(HasSubstr("interrupted")));
}

}  // namespace
}  // namespace blau::test
