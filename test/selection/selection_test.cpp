#include <fmt/core.h>
#include <gmock/gmock.h>

#include "host/selection/variable_list.hpp"
#include "selection/scenes.hpp"

namespace blau::test {
namespace {

using testing::IsEmpty;

struct Value {
  std::string variable;
  double value;
};

/// The values, in mm and MeV, must cover the owner's variables.
void expect_values(const Scene& scene, const std::string& on, std::string_view owner, const std::vector<Value>& values,
                   const SceneSettings& settings = {}) {
  std::vector<std::string> cuts;
  for (const CutVariable& known : cut_variables()) {
    if (known.owner != owner) continue;
    const auto found = std::find_if(values.begin(), values.end(), [&](const Value& value) {
      return value.variable.substr(0, value.variable.find('(')) == known.name;
    });
    ASSERT_NE(found, values.end()) << known.name << " has no expected value";
    const std::string unit = known.quantity.unit();
    cuts.push_back(known.quantity.is_condition
                       ? (found->value != 0 ? "" : "not ") + found->variable
                       : fmt::format("abs({}/{} - {}) <= {}", found->variable, unit.empty() ? "1" : unit, found->value,
                                     2e-5 * std::abs(found->value)));
  }
  expect_all_hold(scene, on, cuts, {}, settings);
}

/// Momenta of (300, 400, 12000) and (-900, 0, 4000) MeV, from a vertex at (3, 4, 32) mm.
Scene two_tracks() {
  const auto first_p = static_cast<float>(std::hypot(500, 12000));
  const Particle first{.state = {0, 0, 11, 0.025, 1.F / 30},
                       .q_over_p = -1 / first_p,
                       .p = first_p,
                       .pt = 500,
                       .chi2 = 9,
                       .degrees_of_freedom = 6,
                       .primary_vertex = 1,
                       .ip = 0.25,
                       .ip_chi2 = 30,
                       .is_muon = 1,
                       .ecal = {0.75, 1, first_p / 2, 0.875},
                       .p_error = 60,
                       .full_chi2_per_dof = 1.25,
                       .ghost_probability = 0.125,
                       .muon_probability = 0.625};
  const Particle second{.state = {0, 0, 12, -0.225, 0}, .q_over_p = -1.F / 4100, .p = 4100, .pt = 900};
  return {.vertices = {{{0, 0, -80}}, {{0, 0, 20}}},
          .velo_tracks = {{.state = {0.3, -0.4, -7, 0.03, 0.04}, .is_backward = 1}},
          .particles = {first, second},
          .pairs = {{0,
                     1,
                     hadron_pair,
                     {3, 4, 32},
                     2.5,
                     0.125,
                     {-600, 400, 16000},
                     1,
                     0.75,
                     99,
                     {{{300, 400, 12000}, {-900, 0, 4000}}}}}};
}

// clang-format off
TEST(Variables, OfTheEvent) {
  Scene scene = two_tracks();
  scene.odin = Odin{.orbit = 4000000007, .bunch = 17, .event_type = 0x5, .crossing_type = 2, .calibration_type = 3};
  scene.downstream_particles.resize(3);
  scene.ecal_sums = {{9000, 700}};
  expect_values(scene, "event", "event",
                {{"has_odin", 1}, {"has_beam_1", 0}, {"has_beam_2", 1}, {"is_luminosity", 0}, {"is_no_bias", 1},
                 {"is_tae", 0}, {"is_velo_open", 1}, {"calibration_type", 3}, {"bunch", 17}, {"orbit_modulo(30)", 17},
                 {"has_faults", 0}, {"is_filtered", 0}, {"is_too_large", 0}, {"velo_track_count", 2},
                 {"track_count", 2}, {"pv_count", 2}, {"ecal_total_energy", 9000}, {"ecal_total_et", 700},
                 {"velo_cluster_count", 7}, {"ut_hit_count", 3}, {"scifi_cluster_count", 6},
                 {"downstream_track_count", 3}, {"count(hadron_pair)", 1}});
}

TEST(Variables, OfTracks) {
  Scene scene = two_tracks();
  scene.particles.pop_back();
  scene.pairs.clear();
  scene.velo_ecal_ets = {250};
  expect_values(scene, "velo_track", "velo_track",
                {{"hit_count", 5}, {"z", -7}, {"eta", -std::asinh(20)}, {"phi", std::atan2(-4, -3)}, {"is_backward", 1},
                 {"ecal_et", 250}, {"radius", 0.5}});
  expect_values(scene, "track", "track",
                {{"p", std::hypot(500, 12000)}, {"pt", 500}, {"eta", std::asinh(24)}, {"phi", std::atan2(4, 3)},
                 {"charge", -1}, {"chi2_per_dof", 1.5}, {"ip", 0.25}, {"ip_chi2", 30}, {"is_muon", 1}, {"z", 11},
                 {"pv_z", 20}, {"is_electron", 1}, {"e_over_p", 0.75}, {"p_with_brem", 1.5 * std::hypot(500, 12000)},
                 {"pt_with_brem", 750}, {"p_error", 60}, {"full_chi2_per_dof", 1.25}, {"ghost_probability", 0.125},
                 {"muon_probability", 0.625}, {"electron_probability", 0.875}});
}

TEST(Variables, OfPairs) {
  const double pt = std::hypot(600, 400), p = std::hypot(pt, 16000);
  const double energy = std::hypot(500, 12000, 493.677) + std::hypot(4100, 139.57039);
  const double mass = std::sqrt(energy * energy - p * p);
  const double mass_with_brem = std::sqrt(square(std::hypot(750, 18000) + 4100) - square(std::hypot(450, 600, 22000)));
  const double dira = (-600 * 3 + 400 * 4 + 16000 * 12) / (13 * p);
  const double across = p * std::sqrt(1 - dira * dira);
  // At z = 11 mm the tracks are (0.225, 10) mm apart, and that changes along the difference of their slopes.
  Scene scene = two_tracks();
  for (Particle& track : scene.particles) track.covariance = {1e-4, 0, 0};
  scene.particles[1].state.y = 10;
  const double gap = (10 * 0.25 - 0.225 / 30) / std::hypot(0.25, 1. / 30);
  expect_values(scene, "hadron_pair", "pair",
                {{"mass(K, pi)", mass}, {"corrected_mass(493.677*MeV, pi)", std::hypot(mass, across) + across},
                 {"p", p}, {"pt", pt}, {"eta", std::asinh(16000 / pt)}, {"phi", std::atan2(4, -6)}, {"charge", -2},
                 {"opening_angle", std::acos((-300 * 900 + 12000 * 4000) / (4100 * std::hypot(500, 12000)))},
                 {"doca", 0.125}, {"vertex_chi2", 2.5}, {"z", 32}, {"radius", 5}, {"ip", 0.75}, {"pv_z", 20},
                 {"flight_distance", 13}, {"flight_z", 12}, {"flight_radius", 5}, {"flight_chi2", 99}, {"dira", dira},
                 {"mass_with_brem(0*MeV, 0*MeV)", mass_with_brem}, {"common_vertex_chi2", gap * gap / 2e-4}});
}

TEST(Variables, OfPhotons) {
  EcalCluster fast = photon({300, 400, 12000}, 0.75);
  fast.e49 = 0.875;
  fast.seed = 2688;
  const EcalCluster slow = photon({90, 0, 400});
  expect_values({.photons = {fast}}, "photon", "photon",
                {{"p", std::hypot(500, 12000)}, {"pt", 500}, {"eta", std::asinh(24)}, {"phi", std::atan2(4, 3)},
                 {"e19", 0.75}, {"e49", 0.875}, {"ecal_region", 1}});
  const Scene scene{.photons = {slow, fast}};
  const double pt = std::hypot(390, 400), p = std::hypot(pt, 12400);
  expect_values(scene, "photon_pair", "photon_pair",
                {{"mass", std::sqrt(square(std::hypot(500, 12000) + 410) - p * p)}, {"p", p}, {"pt", pt},
                 {"eta", std::asinh(12400 / pt)}, {"phi", std::atan2(400, 390)}});
  expect_all_hold(scene, "photon_pair", {"first.pt == 500*MeV", "second.pt == 90*MeV", "min(e19) == 0.75"});
}

TEST(Variables, OfJets) {
  Scene scene = two_tracks();
  scene.photons = {photon({-500, 100, 2500})};
  const double pt = std::hypot(1400, 100);
  expect_values(scene, "jet", "jet",
                {{"p", std::hypot(pt, 6500)}, {"pt", pt}, {"eta", std::asinh(6500 / pt)}, {"phi", std::atan2(1, -14)},
                 {"constituent_count", 2}},
                {{"make_jets.min_seed_pt=800"}});
}
// clang-format on

TEST(Variables, OfDownstreamTracksAreTheirOwn) {
  Scene scene = two_tracks();
  scene.downstream_particles = {{.q_over_p = 1, .pt = 70}, {.q_over_p = 1, .pt = 80}, {.q_over_p = 1, .pt = 70}};
  scene.downstream_pairs = {{.first = 2, .second = 1, .position = {0, 0, 1500}}};
  expect_all_hold(scene, "downstream_track", {"pt < 90*MeV"});
  expect_all_hold(scene, "downstream_v0", {"z == 1500*mm", "first.pt == 70*MeV", "second.pt == 80*MeV", "charge == 2"});
}

TEST(Variables, AreFiniteWithoutAVertexAndAlongTheBeam) {
  const Particle on_axis{.p = 7e6, .primary_vertex = no_vertex};
  const Scene scene{.particles = {on_axis, on_axis},
                    .pairs = {{.second = 1, .kinds = v0_pair, .momentum = {0, 0, 14e6}, .primary_vertex = no_vertex}}};
  std::vector<std::string> cuts;
  for (const CutVariable& known : cut_variables()) {
    if (known.quantity.is_condition || (known.owner != "pair" && known.owner != "track")) continue;
    cuts.push_back(fmt::format("0 * {}{}{} == 0", known.owner == "track" ? "first." : "", known.name, known.arguments));
  }
  expect_all_hold(scene, "v0", cuts);
}

TEST(Cuts, WorkOutConstantsAsPythonWould) {
  expect_all_hold({}, "event",
                  {"0.3*GeV == 300*MeV", "60*um == 0.06*mm", "1*cm == 10*mm", "2*mrad == 0.002*rad", "-2**2 == -4",
                   "2**3**1 == 8", "8 / 4 / 2 == 1", "8 - 4 - 2 == 2", "true or false and false", "not 1 > 2",
                   ".5 == 5e-1", "max(1, 3, 2) == 3", "sqrt(4*GeV**2) == 2*GeV"});
}

TEST(Cuts, TellNeighbouringNumbersApart) {
  const Scene scene{.particles = {{.ip_chi2 = std::nextafter(4.F, 5.F)}}};
  expect_all_hold(scene, "track", {"ip_chi2 > 4", "ip_chi2 != 4", "ip_chi2 == 4.0000005", "4 < ip_chi2 < 4.000001"});
}

TEST(Selection, FindsOnePairAmongMany) {
  for (const uint32_t place : {0, 511, 512, 1299}) {
    Scene scene{.particles = {{}, {}}};
    scene.pairs.resize(1300, {.second = 1, .kinds = hadron_pair});
    scene.pairs[place] = {.second = 1, .kinds = hadron_pair | muon_pair, .vertex_chi2 = 1};
    const Menu menu{.lines = {{"Hadrons", "hadron_pair", "vertex_chi2 == 1"},
                              {"Muons", "muon_pair", ""},
                              {"WrongMuons", "muon_pair", "vertex_chi2 == 0"},
                              {"V0", "v0", ""}}};
    EXPECT_EQ(run_scenes(menu, {scene})[0].lines, (Names{"Hadrons", "Muons"})) << place;
  }
}

TEST(Selection, KeepsATooLargeEventWhateverTheMenu) {
  const Menu menu{.lines = {{"Lumi", "event", "is_luminosity"},
                            {"Damaged", "event", "has_faults"},
                            {"Quiet", "event", "track_count == 0"}}};
  const Scene large{.odin = Odin{.event_type = luminosity_event}, .banks = oversized_banks()};
  const std::vector<Outcome> outcomes = run_scenes(menu, {{}, large, {}});
  EXPECT_EQ(outcomes[0].lines, Names{"Quiet"});
  EXPECT_EQ(outcomes[1].lines, (Names{"Lumi", "Hlt1PassthroughLargeEvent"}));
  EXPECT_EQ(outcomes[1].report.lines.size(), 2);
  EXPECT_EQ(outcomes[2].lines, Names{"Quiet"});
}

std::vector<Names> after_global_cut(const std::vector<RawBank>& banks, const std::vector<std::string>& assignments) {
  const Menu menu{.lines = {{"Track", "track", ""}, {"Cut", "event", "is_filtered"}}};
  const std::vector<Outcome> outcomes =
      run_scenes(menu, {{.banks = banks, .particles = {{}}}, {.particles = {{}}}}, {assignments});
  return {outcomes[0].lines, outcomes[1].lines};
}

TEST(GlobalEventCut, IsOffByDefaultAndCountsEachDetectorApart) {
  // They count as (12000 + 7504) / 2 - 2 SciFi clusters, and 300 + 21 UT hits.
  const std::array<uint16_t, 400> clusters_v3{300};
  const std::array<uint8_t, 100> strips_v4{1, 2, 99, 99, 3, 4, 5, 6};
  const std::vector<RawBank> banks{blank_bank(BankType::scifi, 0, 12000),
                                   blank_bank(BankType::scifi, 1, 7504),
                                   {BankType::ut, 3, 0, std::as_bytes(std::span(clusters_v3))},
                                   {BankType::ut, 4, 1, std::as_bytes(std::span(strips_v4))},
                                   blank_bank(BankType::ut, 2, 0, 3)};
  const std::vector<Names> passed{{"Track"}, {"Track"}}, cut{{"Cut"}, {"Track"}};
  EXPECT_EQ(after_global_cut(banks, {}), passed);
  EXPECT_EQ(after_global_cut(banks, {"global_event_cut.max_scifi_clusters=9750", "global_event_cut.max_ut_hits=321"}),
            passed);
  EXPECT_EQ(after_global_cut(banks, {"global_event_cut.max_scifi_clusters=9749"}), cut);
  EXPECT_EQ(after_global_cut(banks, {"global_event_cut.max_ut_hits=320"}), cut);
}

TEST(GlobalEventCut, MayCutEveryEventOfABatch) {
  const std::vector<Scene> scenes(5, {.banks = {blank_bank(BankType::scifi, 0, 100)}, .particles = {{}}});
  const Menu menu{.lines = {{"Track", "track", ""}, {"Passed", "event", "not is_filtered"}}};
  for (const Outcome& outcome : run_scenes(menu, scenes, {{"global_event_cut.max_scifi_clusters=1"}})) {
    EXPECT_THAT(outcome.lines, IsEmpty());
  }
}

TEST(Selection, DecidesOnAnUnreconstructedEventWhereItsCountsCannotMatter) {
  const Menu menu{.lines = {{"Track", "track", ""},
                            {"FilteredOrBusy", "event", "is_filtered or track_count > 0"},
                            {"TrackOrLarge", "event", "Track or is_too_large"},
                            {"FilteredOrQuiet", "event", "any(count(track) == 0, is_filtered)"},
                            {"Negated", "event", "not (not is_filtered and track_count < 5)"},
                            {"Nested", "event", "is_tae or (has_odin and (pv_count > 0 or is_filtered))"},
                            {"NotBusy", "event", "not (is_tae or track_count > 0)"},
                            {"FilteredAndQuiet", "event", "is_filtered and track_count == 0"}}};
  const std::vector<Scene> scenes{{.particles = {{}}},
                                  {},
                                  {.banks = {blank_bank(BankType::scifi, 0, 100)}, .particles = {{}}},
                                  {.banks = oversized_banks(), .particles = {{}}}};
  const std::vector<Outcome> outcomes = run_scenes(menu, scenes, {{"global_event_cut.max_scifi_clusters=1"}});
  EXPECT_EQ(outcomes[0].lines, (Names{"Track", "FilteredOrBusy", "TrackOrLarge"}));
  EXPECT_EQ(outcomes[1].lines, (Names{"FilteredOrQuiet", "NotBusy"}));
  EXPECT_EQ(outcomes[2].lines, (Names{"FilteredOrBusy", "FilteredOrQuiet", "Negated", "Nested"}));
  EXPECT_EQ(outcomes[3].lines, (Names{"TrackOrLarge", "Hlt1PassthroughLargeEvent"}));
}

/// The numbers of the events that fired all of the lines.
std::vector<size_t> kept_by(const std::vector<Outcome>& outcomes, const Names& lines) {
  std::vector<size_t> kept;
  for (size_t event = 0; event < outcomes.size(); ++event) {
    const Names& fired = outcomes[event].lines;
    if (std::includes(fired.begin(), fired.end(), lines.begin(), lines.end())) kept.push_back(event);
  }
  return kept;
}

TEST(Scalers, KeepTheirSharesIndependently) {
  constexpr double events = 10000;
  const Menu menu{.lines = {{"Pre", "event", "", 0.3},
                            {"Post", "event", "", 1, 0.3},
                            {"Both", "event", "", 0.5, 0.2},
                            {"Twin", "event", "", 0.3},
                            {"Rare", "event", "", 0.005},
                            {"None", "event", "", 0},
                            {"All", "event", ""}}};
  const std::vector<Outcome> outcomes = run_scenes(menu, std::vector<Scene>(events));
  const std::pair<Names, double> shares[] = {{{"Pre"}, 0.3}, {{"Post"}, 0.3}, {{"Both"}, 0.1},        {{"Rare"}, 0.005},
                                             {{"None"}, 0},  {{"All"}, 1},    {{"Pre", "Twin"}, 0.09}};
  for (const auto& [lines, share] : shares) {
    EXPECT_NEAR(kept_by(outcomes, lines).size(), share * events, 4 * std::sqrt(events * share * (1 - share)))
        << *lines.rbegin();
  }
}

TEST(Scalers, DependOnTheNameAndTheEventAlone) {
  const Line line{"Hlt1Scaled", "event", "", 0.25};
  std::vector<Scene> scenes(40);
  const std::vector<size_t> kept = kept_by(run_scenes({.lines = {line}}, scenes), {line.name});
  // Analyses replay old decisions, so the draws must never change. These come from a separate SplitMix64 in Python.
  EXPECT_EQ(kept, (std::vector<size_t>{5, 7, 9, 17, 31, 34}));
  const Menu other{.lines = {{"Before", "event", "", 0.5}, {"Track", "track", ""}, line}};
  EXPECT_EQ(kept_by(run_scenes(other, scenes, {.events_per_batch = 3}), {line.name}), kept);
  for (Scene& scene : scenes) scene.odin = Odin{.run = 2};
  EXPECT_NE(kept_by(run_scenes(other, scenes), {line.name}), kept);
}

}  // namespace
}  // namespace blau::test
