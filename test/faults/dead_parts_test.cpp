#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "checker/checker.hpp"
#include "configuration/sequences.hpp"
#include "device/muon/muon_hits.hpp"
#include "device/scifi/scifi_hits.hpp"
#include "device/ut/ut_hits.hpp"
#include "device/velo/velo_hits.hpp"
#include "host/conditions/geometry.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "input/simulation/simulation.hpp"
#include "stream/error.hpp"
#include "support/pipeline.hpp"

namespace blau {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Sequence steps_until(std::string_view last, std::string_view name = "hlt1_pp_default") {
  Sequence sequence = shipped_sequence(name);
  while (sequence.steps.back().name != last) sequence.steps.pop_back();
  return sequence;
}

/// Scores a sequence on the same events with different parts dead.
class Trials {
public:
  Trials(Sequence sequence, uint32_t events) : sequence_(std::move(sequence)), events_(events) {}

  PhysicsReport without(const std::vector<std::string>& parts) const {
    const Simulation simulation(*geometry_, {.sample = "bs_jpsiphi", .dead_parts = parts});
    std::vector<RawEvent> events;
    for (uint32_t number = 1; number <= events_; ++number) events.push_back(simulation.simulate(number));
    Checker checker;
    test::run_sequence(sequence_, conditions_, events, [&](const Results& results, uint32_t event, size_t position) {
      checker.add(results, event, events[position]);
    });
    return checker.report();
  }

private:
  Sequence sequence_;
  uint32_t events_;
  std::shared_ptr<const Geometry> geometry_ = nominal_geometry();
  Conditions conditions_ = make_conditions(geometry_, sequence_);
};

std::vector<std::byte> truth_of(const RawEvent& event) {
  std::vector<std::byte> bytes;
  for (const RawBank& bank : event.banks) {
    if (is_truth(bank.type)) bytes.insert(bytes.end(), bank.payload.begin(), bank.payload.end());
  }
  return bytes;
}

/// Expects event 1 to have the hits of event 0, except for some that are dead.
template <class Hits>
void expect_lost(const Results& results, auto&& id_of, auto&& is_dead) {
  const auto whole = results.rows<Hits>(0), broken = results.rows<Hits>(1);
  std::multiset<uint32_t> expected, found;
  for (uint32_t row = 0; row < whole.size(); ++row) {
    if (!is_dead(whole[row])) expected.insert(id_of(whole[row]));
  }
  for (uint32_t row = 0; row < broken.size(); ++row) found.insert(id_of(broken[row]));
  EXPECT_LT(broken.size(), whole.size()) << Hits::info.name;
  EXPECT_EQ(found, expected) << Hits::info.name;
}

TEST(DeadParts, LoseTheirHitsAndNothingElse) {
  for (const char* format : {"2018", "run3"}) {
    const auto geometry = nominal_geometry(-1, geometry_versions(format));
    SimulationSettings settings{.sample = "bs_jpsiphi", .pileup = 3};
    std::vector events{Simulation(*geometry, settings).simulate(1)};
    settings.dead_parts = {"velo-module:21", " ut-layer:2 ",      "ut-stave:0.7",
                           "scifi-layer:5",  "scifi-mat:4.3.0.3", "muon-station:1"};
    events.push_back(Simulation(*geometry, settings).simulate(1));
    EXPECT_TRUE(truth_of(events[0]) == truth_of(events[1]));

    const auto compare = [&](const Results& results, uint32_t event, size_t /*position*/) {
      if (event == 0) return;
      const auto id_of = [](const auto& hit) { return hit.id; };
      expect_lost<VeloHits>(results, id_of, [](VeloHit hit) { return VeloGeometry::sensor_of(hit.id) / 4 == 21; });
      expect_lost<UtHits>(results, id_of, [&](const UtHit& hit) {
        const UtSector& sector = geometry->ut.sectors[hit.sector];
        const float middle = sector.segment(256).x0;
        return hit.layer == 2 || (hit.layer == 0 && middle < 0 && middle > -96 * mm);
      });
      expect_lost<SciFiHits>(results, id_of, [](SciFiHit hit) {
        const bool is_beside_beam = hit.x0 > 0 && hit.x0 < 134 * mm;
        return hit.zone() / 2 == 5 || (hit.zone() == 2 * 4 + 1 && is_beside_beam);
      });
      expect_lost<MuonHits>(
          results, [](const MuonHit& hit) { return hit.tile.id; },
          [](const MuonHit& hit) { return hit.tile.station() == 1; });
    };
    test::run_sequence(steps_until("decode_muon"), geometry, events, compare);
  }
}

TEST(DeadParts, AreRefusedIfTheyDoNotExist) {
  const auto geometry = nominal_geometry();
  for (const auto& [name, remedy] :
       std::map<std::string, std::string>{{"ut-layers:2", "Did you mean 'ut-layer'?"},
                                          {"", "no kind of part"},
                                          {"velo-module", "After 'velo-module:' give its number, from 0 to 51"},
                                          {"velo-module:52", "from 0 to 51"},
                                          {"scifi-layer:-1", "from 0 to 11"},
                                          {"muon-station:M2", "from 0 to 3"},
                                          {"ut-layer:1.2", "End it after 'ut-layer:1'"},
                                          {"ut-stave:1.16", "After 'ut-stave:1.' give its stave, from 0 to 15"},
                                          {"ut-stave:1:3", "After 'ut-stave:1.'"},
                                          {"scifi-mat:7.0.5.0", "its module, from 0 to 4"},
                                          {"scifi-mat:8.0.5", "its mat, from 0 to 3"}}) {
    const SimulationSettings settings{.pileup = 0, .dead_parts = {name}};
    EXPECT_THAT([&] { Simulation(*geometry, settings); }, ThrowsMessage<Error>(HasSubstr(remedy)));
  }
}

TEST(DeadLayers, CostTheSeedingLittle) {
  const Trials trials(steps_until("match_scifi_seeds", "hlt1_pp_matching"), 4);
  const std::string efficiency = "long/02_long_P>5GeV/efficiency";
  const double whole = trials.without({}).figure(efficiency).value;
  // The search in x starts from 0 and 8, that in y from 5, and 4 tests a pair.
  for (const char* layer : {"scifi-layer:0", "scifi-layer:4", "scifi-layer:5", "scifi-layer:8"}) {
    EXPECT_GT(trials.without({layer}).figure(efficiency).value, whole - 0.1) << layer;
  }
}

TEST(DeadLayers, DoNotPassForAQuietSciFi) {
  const Trials trials(steps_until("match_scifi_seeds"), 4);
  EXPECT_LT(trials.without({"scifi-layer:4"}).figure("long/ghost_rate").value, 0.06);
}

TEST(DeadLayers, CostFewDownstreamTracksAndMuons) {
  const Trials trials(steps_until("identify_muons"), 20);
  const PhysicsReport whole = trials.without({}), broken = trials.without({"ut-layer:0", "muon-station:0"});
  const auto loss = [&](const std::string& name) { return whole.figure(name).value - broken.figure(name).value; };
  EXPECT_LT(loss("downstream/05_noVelo+UT+T_strange/efficiency"), 0.1);
  EXPECT_LT(broken.figure("downstream/ghost_rate").value, 0.35);
  EXPECT_LT(loss("muon/P>5GeV/efficiency"), 0.06);
  EXPECT_LT(broken.figure("muon/misidentification_rate").value, 0.06);
}

}  // namespace
}  // namespace blau
