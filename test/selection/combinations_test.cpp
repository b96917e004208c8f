// Lists, combinations, jets and networks in cuts, against sums and loops that are worked out here.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "host/network/network_file.hpp"
#include "input/simulation/random.hpp"
#include "selection/scenes.hpp"

namespace blau::test {
namespace {

using simulated::Random;
using testing::ElementsAre;

constexpr double pion = 139.57039, kaon = 493.677, proton = 938.27208816;

/// Its position is measured to 10 um. The `p_error` is a label, by which cuts can pick it.
Particle particle(const Vector3& momentum, const Vector3& start, float charge, float label = 0) {
  const float p = std::hypot(momentum.x, momentum.y, momentum.z);
  return {.state = {start.x, start.y, start.z, momentum.x / momentum.z, momentum.y / momentum.z},
          .covariance = {1e-4, 0, 1e-9},
          .q_over_p = charge / p,
          .p = p,
          .pt = std::hypot(momentum.x, momentum.y),
          .p_error = label};
}

CandidateList labelled(const std::string& name, int label) {
  return {name, {"track"}, fmt::format("p_error == {}*MeV", label)};
}

double mass_of(const std::vector<Vector3>& momenta, const std::vector<double>& masses) {
  double energy = 0, x = 0, y = 0, z = 0;
  for (size_t part = 0; part < momenta.size(); ++part) {
    const Vector3& momentum = momenta[part];
    energy += std::hypot(std::hypot<double>(momentum.x, momentum.y, momentum.z), masses[part]);
    x += momentum.x, y += momentum.y, z += momentum.z;
  }
  return std::sqrt(energy * energy - x * x - y * y - z * z);
}

std::string near(const std::string& variable, double value, double within, const std::string& unit) {
  return fmt::format("abs({}/{} - {}) < {}", variable, unit, value, within);
}

const PrimaryVertex origin{{0, 0, 0}, {1e-4, 0, 1e-4, 0, 0, 1e-3}};

/// A Xi from the origin decays at z = 100 mm, and its Lambda 200 mm later.
struct Cascade {
  Vector3 from_proton{900, 250, 20000}, from_pion{100, -150, 4000}, from_bachelor{300, 200, 5000};
  Vector3 lambda = from_proton + from_pion, xi = lambda + from_bachelor;
  Vector3 first_decay = 100 / xi.z * xi, second_decay = first_decay + 200 / lambda.z * lambda;
  Scene scene{.vertices = {origin},
              .particles = {particle(from_bachelor, first_decay, -1, 3), particle(from_pion, second_decay, -1, 2),
                            particle(from_proton, second_decay, 1, 1)}};
  Menu menu{
      .lists = {
          labelled("proton", 1), labelled("pion", 2), {"lambda", {"proton", "pion"}}, {"xi", {"lambda", "track"}}}};
};

TEST(Combinations, FindBothVerticesOfACascade) {
  const Cascade decay;
  const double mass = mass_of({decay.from_proton, decay.from_pion, decay.from_bachelor}, {proton, pion, kaon});
  expect_all_hold(
      decay.scene, "xi",
      {"count(xi) == 1",
       near("z", 100, 0.01, "mm"),
       near("first.z", 300, 0.01, "mm"),
       "doca < 1*um",
       "vertex_chi2 < 1e-3",
       "common_vertex_chi2 > 100",
       "first.common_vertex_chi2 < 1e-3",
       "ip < 1*um",
       "dira > 0.999999",
       "flight_chi2 > 1000",
       "charge == -1",
       "first.charge == 0",
       near("first.ip", 0.68, 0.04, "mm"),
       near("mass(p, pi, K)", mass, 0.01, "MeV"),
       near("first.mass(p, pi)", mass_of({decay.from_proton, decay.from_pion}, {proton, pion}), 0.01, "MeV"),
       near("pt", std::hypot(1300, 300), 0.01, "MeV"),
       "first.first.p_error == 1*MeV",
       "first.second.p_error == 2*MeV",
       "second.p_error == 3*MeV",
       "first.max(p_error) == 2*MeV"},
      decay.menu);
}

TEST(Combinations, AreReportedWithAllTheirTracks) {
  Cascade decay;
  decay.scene.hits_per_track = 1;
  decay.menu.lines = {{"Xi", "xi"}};
  const EventReport report = run_scenes(decay.menu, {decay.scene})[0].report;
  ASSERT_EQ(report.candidates.size(), 1);
  EXPECT_EQ(report.candidates[0].track_count, 3);
  EXPECT_NEAR(report.candidates[0].position.z, 100, 0.01);
  EXPECT_THAT(report.ids, ElementsAre(7002, 7001, 7000));
}

TEST(Combinations, TakePairsDownstreamTracksAndPhotons) {
  Cascade decay;
  Scene& scene = decay.scene;
  scene.downstream_particles = {scene.particles[2], scene.particles[1]};
  scene.downstream_pairs = {{.second = 1,
                             .position = decay.second_decay,
                             .momentum = decay.lambda,
                             .daughter_momenta = {decay.from_proton, decay.from_pion},
                             .covariance = {1, 0, 1e-7}}};
  scene.particles.resize(1);
  scene.hits_per_track = 1;
  const Vector3 from_photon{700, -100, 9000};
  scene.photons = {photon(from_photon)};
  const Menu menu{.lines = {{"Excited", "excited"}},
                  .lists = {{"xi", {"downstream_v0", "track"}}, {"excited", {"photon", "xi"}}}};
  const double mass =
      mass_of({from_photon, decay.from_proton, decay.from_pion, decay.from_bachelor}, {0, proton, pion, pion});
  expect_all_hold(scene, "excited",
                  {near("mass(gamma, p, pi, pi)", mass, 0.01, "MeV"), near("z", 100, 0.01, "mm"), "charge == -1",
                   "flight_chi2 == second.flight_chi2", "first.e19 > 0.8", "second.first.second.p_error == 2*MeV"},
                  menu);
  EXPECT_THAT(run_scenes(menu, {scene})[0].report.ids, ElementsAre(7100, 7101, 7102, 7103, 7104, 7105, 7000));
}

Vector3 momentum_of(const Particle& track) {
  return track.p / std::hypot(track.state.tx, track.state.ty, 1.F) * Vector3{track.state.tx, track.state.ty, 1};
}

Scene random_tracks(Random& random, uint32_t count) {
  Scene scene{.vertices = {origin}};
  const auto between = [&](double low, double high) { return static_cast<float>(random.uniform(low, high)); };
  while (scene.particles.size() < count) {
    const Vector3 momentum{between(-900, 900), between(-900, 900), between(5000, 30000)};
    scene.particles.push_back(particle(momentum, {0, 0, 0}, random.below(2) == 0 ? 1 : -1));
  }
  return scene;
}

/// What the menu of the next test should find: neutral pairs, light triplets, and two pairs.
std::vector<uint32_t> count_by_loops(const std::vector<Particle>& tracks) {
  std::vector<std::array<size_t, 2>> pairs;
  for (size_t later = 0; later < tracks.size(); ++later) {
    for (size_t earlier = 0; earlier < later; ++earlier) {
      if (tracks[earlier].q_over_p * tracks[later].q_over_p < 0) pairs.push_back({earlier, later});
    }
  }
  uint32_t triplets = 0, quadruplets = 0;
  for (const auto& [a, b] : pairs) {
    for (size_t c = 0; c < tracks.size(); ++c) {
      const double mass =
          mass_of({momentum_of(tracks[a]), momentum_of(tracks[b]), momentum_of(tracks[c])}, {pion, pion, kaon});
      triplets += c != a && c != b && tracks[c].pt > 500 && mass < 2500;
    }
    for (const auto& [c, d] : pairs) quadruplets += a < c && a != d && b != c && b != d;
  }
  return {static_cast<uint32_t>(pairs.size()), triplets, quadruplets};
}

TEST(Combinations, AreThoseThatPlainLoopsFind) {
  const Menu menu{.lines = {{"Two", "two", "first.p >= second.p"}, {"Three", "three"}, {"Four", "four"}},
                  .lists = {{"two", {"track", "track"}, "charge == 0"},
                            {"hard", {"track"}, "pt > 500*MeV"},
                            {"three", {"two", "hard"}, "mass(pi, pi, K) < 2500*MeV"},
                            {"four", {"two", "two"}}}};
  Random random(4, 0);
  std::vector<Scene> scenes;
  for (uint32_t count = 0; count <= 12; ++count) scenes.push_back(random_tracks(random, count));
  const std::vector<Outcome> outcomes = run_scenes(menu, scenes);
  for (size_t event = 0; event < scenes.size(); ++event) {
    std::vector<uint32_t> passed(3);
    for (const ReportedLine& line : outcomes[event].report.lines) passed.at(line.line) = line.passed;
    EXPECT_EQ(passed, count_by_loops(scenes[event].particles)) << event << " tracks";
  }
  EXPECT_GT(count_by_loops(scenes.back().particles)[2], 256) << "so many make the workspace grow twice";
}

TEST(Combinations, HaveLimits) {
  Random random(5, 0);
  const Menu menu{.lines = {{"Two", "two"}}, .lists = {{"two", {"track", "track"}}}};
  const std::vector<Outcome> outcomes = run_scenes(menu, {random_tracks(random, 130), random_tracks(random, 10)});
  EXPECT_EQ(outcomes[0].lines, Names{"Two"});
  EXPECT_EQ(outcomes[0].report.lines.at(0).passed, 2016) << "of 8,385, since they are tried 32 at a time";
  Menu loose;
  for (const std::string name : {"a", "b", "c", "d", "e"}) {
    loose.lines.push_back({"Line_" + name, name});
    loose.lists.push_back({name, {"track", "track"}});
  }
  EXPECT_EQ(run_scenes(loose, {random_tracks(random, 70)})[0].lines, Names{"Hlt1PassthroughLargeEvent"});
  EXPECT_EQ(outcomes[1].report.lines.at(0).passed, 45);
  expect_all_hold(random_tracks(random, 10), "event", {"count(two) == 6", "count(track) == 10"}, menu,
                  {{"combine_candidates.max_daughters=4"}});
}

TEST(Lines, ShareListsAndCombineWithOneAnother) {
  const Menu menu{.lines = {{"Hard", "hard", "", 0},
                            {"Muon", "hard_muon"},
                            {"Busy", "event", "count(hard) >= 2"},
                            {"Hadron", "event", "Hard and not Muon"},
                            {"Soft", "track", "pt < 1*GeV and (Busy or Muon)"}},
                  .lists = {{"hard", {"track"}, "pt > 1*GeV"}, {"hard_muon", {"hard"}, "is_muon"}}};
  const Particle soft{.pt = 500, .is_muon = 1}, hadron{.pt = 1500}, muon{.pt = 1500, .is_muon = 1};
  const std::vector<Outcome> outcomes = run_scenes(menu, {{.particles = {soft}},
                                                          {.particles = {soft, hadron}},
                                                          {.particles = {soft, muon}},
                                                          {.particles = {hadron, hadron}}});
  EXPECT_EQ(outcomes[0].lines, Names{});
  EXPECT_EQ(outcomes[1].lines, Names{"Hadron"});
  EXPECT_EQ(outcomes[2].lines, (Names{"Muon", "Soft"}));
  EXPECT_EQ(outcomes[3].lines, (Names{"Busy", "Hadron"}));
}

/// One layer, which adds up its inputs with these weights.
MenuNetwork weighted_sum(const std::string& name, const std::vector<std::string>& inputs,
                         const std::vector<float>& weights) {
  const auto file = std::make_shared<NetworkFile>(NetworkFile{inputs});
  Network& network = file->network;
  network.layer_count = network.widths[1] = 1;
  network.widths[0] = inputs.size();
  for (size_t input = 0; input < inputs.size(); ++input) {
    network.inputs[input].inverse_scale = 1;
    network.layers[0].weights[input][0].value[0] = weights[input];
  }
  return {name, file};
}

TEST(Networks, GetTheirInputsFromTheCandidateWhereverTheyStand) {
  const Scene scene{.particles = {{.pt = 2000, .ip_chi2 = 3, .is_muon = 1}, {.pt = 500, .ip_chi2 = 7}},
                    .pairs = {{.second = 1, .kinds = hadron_pair, .vertex_chi2 = 4}}};
  const Menu menu{
      .definitions = {{"hardness", "pt/GeV"}},
      .networks = {weighted_sum("of_track", {"hardness", "2", "is_muon"}, {1, 10, 100}),
                   weighted_sum("of_pair", {"(vertex_chi2 + 1) * (vertex_chi2 - 1)", "min(ip_chi2)"}, {1, -2})}};
  expect_all_hold(scene, "hadron_pair",
                  {"of_pair == 9", "first.of_track == 122", "min(of_track) == 20.5", "first.of_track - of_pair == 113",
                   "(vertex_chi2 + 1) * (vertex_chi2 + 2) / (of_pair + 1) == 3"},
                  menu);
}

TEST(Jets, HoldWhatIsInTheirConesAndComesFromTheirCollision) {
  const auto towards = [](float pt, float eta, float phi) {
    return pt * Vector3{std::cos(phi), std::sin(phi), std::sinh(eta)};
  };
  const auto track = [&](float pt, float eta, float phi) { return particle(towards(pt, eta, phi), {}, 1); };
  Scene scene{.particles = {track(700, 3, -3.1), track(9000, 3, 3.1), track(3000, 3.55, 3.1), track(800, 3.3, 3.1),
                            track(500, 3, 3.1), track(90000, 3, 3.1), track(1900, 2, 0)},
              .photons = {photon(towards(1000, 2.6, 3.1))}};
  scene.particles[4].primary_vertex = 1;
  scene.particles[5].ghost_probability = 0.9;
  const Menu menu{.lists = {{"hard", {"jet"}, "constituent_count == 4 and abs(pt - 11497.8*MeV) < 1*MeV"},
                            {"soft", {"jet"}, "constituent_count == 1 and abs(pt - 3*GeV) < 1*MeV"}}};
  expect_all_hold(scene, "event", {"count(jet) == 2", "count(hard) == 1", "count(soft) == 1"}, menu);
  expect_all_hold(scene, "event", {"count(jet) == 1", "count(hard) == 1"}, menu, {{"make_jets.max_jets=1"}});
}

}  // namespace
}  // namespace blau::test
