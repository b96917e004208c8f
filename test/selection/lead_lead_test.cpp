// The lead-lead trigger on whole simulated events.

#include <gmock/gmock.h>

#include "configuration/configuration.hpp"
#include "device/ecal/sum_ecal.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "selection/scenes.hpp"
#include "support/pipeline.hpp"

namespace blau::test {
namespace {

using testing::Contains;
using testing::Not;

struct Decided {
  Names lines;
  size_t tracks = 0;
  EcalSum ecal{};
  /// Of the cells, added up here in double precision.
  double energy = 0, et = 0;
};

class LeadLead : public testing::Test {
protected:
  LeadLead() {
    for (Line& line : configuration.menu.lines) line.prescale = line.postscale = 1;
  }

  std::vector<Decided> decide(const std::vector<RawEvent>& events) {
    const CompiledMenu menu = compile_menu(configuration.menu);
    Conditions conditions = make_conditions(geometry, configuration.sequence);
    conditions.add(menu.program);
    std::vector<Decided> all;
    totals =
        run_sequence(configuration.sequence, conditions, events, [&](const Results& results, uint32_t event, size_t) {
          Decided& decided = all.emplace_back();
          for (const uint32_t line : fired_lines(results, event)) decided.lines.insert(menu.line_names[line]);
          decided.tracks = results.rows<Particles>(event).size();
          if (results.rows<EcalSums>(event).size() == 1) decided.ecal = results.rows<EcalSums>(event)[0];
          add_up_cells(results.rows<EcalCounts>(event), decided);
        });
    return all;
  }

  void add_up_cells(const Rows<int16_t>& counts, Decided& decided) const {
    const EcalGeometry& ecal = geometry->ecal;
    for (uint32_t cell = 0; cell < counts.size(); ++cell) {
      if (counts[cell] < SumEcal{}.min_cell_count) continue;
      const double energy = ecal.energy(cell, counts[cell]),
                   radius = std::hypot(ecal.centres[cell].x, ecal.centres[cell].y);
      decided.energy += energy;
      decided.et += energy * std::sin(std::atan2(radius, ecal.shower_maximum.z0));
    }
  }

  std::shared_ptr<const Geometry> geometry = nominal_geometry();
  Configuration configuration = shipped_configuration("hlt1_PbPb");
  Totals totals;
};

TEST_F(LeadLead, ReconstructsCollisionsInFullOrPassesThemOnWhole) {
  std::vector<RawEvent> events = simulate_events(*geometry, 5, "pbpb");
  // Past every limit, but with its calorimeter intact.
  events.push_back(events[0]);
  std::ranges::copy(oversized_banks(), std::back_inserter(events.back().banks));
  const std::vector<Decided> all = decide(events);

  size_t passed_on = 0, reconstructed = 0;
  for (const Decided& event : all) {
    EXPECT_NEAR(event.ecal.energy, event.energy, 1e-4 * event.energy);
    EXPECT_NEAR(event.ecal.et, event.et, 1e-4 * event.et);
    if (event.lines.contains("Hlt1PbPbPassthroughBusyEvent")) {
      ++passed_on;
      EXPECT_EQ(event.tracks, 0);
      EXPECT_THAT(event.lines, Not(Contains("Hlt1GECPassthrough")));
      EXPECT_NE(event.lines.contains("Hlt1PbPbCentral"), event.lines.contains("Hlt1PbPbSemiCentral"));
    } else if (event.tracks > 10) {
      ++reconstructed;
      EXPECT_THAT(event.lines, testing::IsSupersetOf({"Hlt1PbPbMinimumBias", "Hlt1GECPassthrough"}));
      EXPECT_THAT(event.lines, Not(Contains(testing::StartsWith("Hlt1UPC"))));
    }
  }
  EXPECT_GT(passed_on, 0);
  EXPECT_GT(reconstructed, 0);
  EXPECT_EQ(totals["seeding_skipped"], 0);
  EXPECT_THAT(all.back().lines, Contains("Hlt1PassthroughLargeEvent"));
  EXPECT_GT(all.back().ecal.et, 0);
  EXPECT_EQ(all.back().ecal.et, all[0].ecal.et);
}

TEST_F(LeadLead, KeepsUltraPeripheralCollisionsAndNoEmptyCrossings) {
  std::map<std::string, size_t> counts;
  for (const Decided& event : decide(simulate_events(*geometry, 40, "pbpb_upc"))) {
    for (const std::string& line : event.lines) ++counts[line];
  }
  EXPECT_GE(counts["Hlt1UPCTwoTrack"], 10);
  EXPECT_GE(counts["Hlt1UPCDiMuon"], 3);
  EXPECT_GE(counts["Hlt1UPCDiElectron"], 1);
  EXPECT_LE(counts["Hlt1PbPbMinimumBias"], 1);

  for (const Decided& event : decide(simulate_events(*geometry, 5, "empty"))) {
    EXPECT_EQ(event.lines, (Names{"Hlt1GECPassthrough", "Hlt1Passthrough"}));
  }
}

}  // namespace
}  // namespace blau::test
