// The trigger's calorimetry in whole events, against their truth.

#include <gmock/gmock.h>

#include "checker/checker.hpp"
#include "configuration/configuration.hpp"
#include "device/ecal/showers.hpp"
#include "host/selection/compiled_menu.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "support/pipeline.hpp"
#include "support/samples.hpp"

namespace blau::test {
namespace {

using GeometryPointer = std::shared_ptr<const Geometry>;

struct Triggered {
  PhysicsReport report;
  std::map<std::string, size_t> lines;
  size_t tracks = 0, electrons = 0, photons = 0, beauty_masses = 0, errors = 0;
};

Triggered trigger(const GeometryPointer& geometry, const std::vector<RawEvent>& events) {
  const Configuration configuration = shipped_configuration("hlt1_pp_default");
  // Its lines have the cuts of 2023, and are not scaled down.
  const CompiledMenu menu = compile_menu(shipped_configuration("hlt1_pp_forward").menu);
  Conditions conditions = make_conditions(geometry, configuration.sequence);
  conditions.add(menu.program);
  Checker checker;
  Triggered all;
  run_sequence(configuration.sequence, conditions, events,
               [&](const Results& results, uint32_t event, size_t position) {
                 checker.add(results, event, events[position]);
                 for (const uint32_t line : fired_lines(results, event)) ++all.lines[menu.line_names[line]];
                 const auto particles = results.rows<Particles>(event);
                 for (uint32_t row = 0; row < particles.size(); ++row) all.electrons += particles[row].ecal.is_electron;
                 all.tracks += particles.size();
                 all.photons += results.rows<Photons>(event).size();
                 const auto pairs = results.rows<PhotonPairs>(event);
                 for (uint32_t row = 0; row < pairs.size(); ++row)
                   all.beauty_masses += abs(pairs[row].mass - 5367) < 500 ? 1 : 0;
                 all.errors += results.errors(event).size();
               });
  all.report = checker.report();
  return all;
}

const GeometryPointer& nominal() {
  static const auto geometry = nominal_geometry();
  return geometry;
}

std::vector<RawEvent> simulate(const std::string& sample, uint32_t count, double pileup) {
  const Simulation simulation(*nominal(), {.sample = sample, .pileup = pileup});
  std::vector<RawEvent> events;
  for (uint32_t number = 1; number <= count; ++number) events.push_back(simulation.simulate(number));
  return events;
}

TEST(Calorimetry, IdentifiesElectronsAndRecoversWhatTheyRadiate) {
  Triggered all = trigger(nominal(), simulate("bu_jpsik_ee", 120, 3));
  const auto value = [&](const std::string& name) { return all.report.figure("electron/" + name).value; };
  EXPECT_GT(value("P>5GeV/efficiency"), 0.75);
  EXPECT_LT(value("P>5GeV/misidentification_rate"), 0.04);
  EXPECT_GT(value("fromB/p_with_brem_within_10%"), value("fromB/p_within_10%") + 0.1);
  EXPECT_GE(all.lines["Hlt1TrackElectronMVA"], 15);
  EXPECT_GE(all.lines["Hlt1DisplacedDielectron"], 5);
}

TEST(Calorimetry, HelpsToTellMuonsFromHadrons) {
  const PhysicsReport report = trigger(nominal(), simulate("bs_jpsiphi", 40, 3)).report;
  EXPECT_GT(report.figure("muon/P>5GeV/efficiency").value, 0.9);
  EXPECT_LT(report.figure("muon/P>5GeV/misidentification_rate").value, 0.035);
}

TEST(Calorimetry, KeepsBeautyThatDecaysToPhotons) {
  Triggered all = trigger(nominal(), simulate("bs_gammagamma", 200, 0));
  // Most photons are too soft, miss the calorimeter or convert. The line's cut on e19 then halves what is left.
  EXPECT_GE(all.beauty_masses, 25);
  EXPECT_GE(all.lines["Hlt1Bs2GammaGamma"], 5);
}

TEST(Calorimetry, IdentifiesLhcbsElectrons) {
  SKIP_WITHOUT_SAMPLES();
  const PhysicsReport report =
      trigger(load_geometry(sample("lhcb/geometry")), read_events(sample("lhcb/events/minbias-2018.mdf"))).report;
  EXPECT_GT(report.figure("electron/P>5GeV/efficiency").value, 0.7);
  EXPECT_LT(report.figure("electron/misidentification_rate").value, 0.04);
}

TEST(Calorimetry, IsLeftOutWithoutItsBanksOrItsGeometry) {
  std::vector<RawEvent> events = simulate("bu_jpsik_ee", 3, 3);
  const Triggered whole = trigger(nominal(), events);
  EXPECT_GT(whole.electrons, 0);
  EXPECT_GT(whole.photons, 0);

  const auto expect_tracks_alone = [&](const Triggered& rest) {
    EXPECT_EQ(rest.tracks, whole.tracks);
    EXPECT_EQ(rest.electrons + rest.photons + rest.errors, 0);
    EXPECT_THAT(rest.report.text, testing::Not(testing::HasSubstr("ecal_validator")));
  };
  GeometryFiles files = nominal_geometry_files();
  files.erase("ecal_geometry.bin");
  expect_tracks_alone(trigger(parse_geometry(files), events));
  for (RawEvent& event : events) {
    std::erase_if(event.banks, [](const RawBank& bank) { return bank.type == BankType::ecal_packed; });
  }
  expect_tracks_alone(trigger(nominal(), events));
}

}  // namespace
}  // namespace blau::test
