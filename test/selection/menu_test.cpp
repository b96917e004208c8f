// The shipped menu, on constructed decays. Each event must fire exactly the lines that are meant for it.

#include <gmock/gmock.h>

#include "configuration/configuration.hpp"
#include "selection/scenes.hpp"

namespace blau::test {
namespace {

constexpr double muon = 105.658, pion = 139.570, kaon = 493.677, proton = 938.272;

Menu default_menu() { return shipped_configuration("hlt1_pp_default").menu; }

Menu unscaled_menu() {
  Menu menu = default_menu();
  for (Line& line : menu.lines) line.prescale = line.postscale = 1;
  return menu;
}

/// The primary vertex is at the origin, and every impact parameter is measured to 20 um.
Particle particle(const Vector3& momentum, const Vector3& start, float charge, bool is_muon) {
  constexpr float error = 0.02;
  const float p = std::hypot(momentum.x, momentum.y, momentum.z);
  const Vector3 miss = start - dot(start, momentum) / (p * p) * momentum;
  const float ip = std::hypot(miss.x, miss.y, miss.z);
  const ProjectionCovariance covariance{error * error, 0, 1e-8};
  return {{start.x, start.y, start.z, momentum.x / momentum.z, momentum.y / momentum.z},
          covariance,
          covariance,
          charge / p,
          p,
          std::hypot(momentum.x, momentum.y),
          6,
          6,
          0,
          ip,
          square(ip / error),
          is_muon};
}

Scene collision(std::vector<Particle> particles) {
  return {.vertices = {{{0, 0, 0}, {1e-4, 0, 1e-4, 0, 0, 1e-3}}}, .particles = std::move(particles)};
}

Scene track(float pt, float eta, float phi, float ip, bool is_muon = false) {
  return collision({particle(pt * Vector3{std::cos(phi), std::sin(phi), std::sinh(eta)},
                             ip * Vector3{-std::sin(phi), std::cos(phi), 0}, 1, is_muon)});
}

/// The parent flies in the plane y = 0, at eta = 3. In its own frame the daughters leave along y.
Scene decay(double mass, std::array<double, 2> daughters, float pt, float flight, bool are_muons = false,
            float second_charge = -1) {
  const Vector3 momentum{pt, 0, pt * std::sinh(3.F)};
  const Vector3 vertex = flight / (pt * std::cosh(3.F)) * momentum;
  const double energy = (mass * mass + square(daughters[0]) - square(daughters[1])) / (2 * mass);
  const Vector3 first = static_cast<float>(energy / mass) * momentum +
                        Vector3{0, static_cast<float>(std::sqrt(energy * energy - square(daughters[0]))), 0};
  return collision(
      {particle(first, vertex, 1, are_muons), particle(momentum - first, vertex, second_charge, are_muons)});
}

Scene dimuon(double mass, float pt, float flight, float second_charge = -1) {
  return decay(mass, {muon, muon}, pt, flight, true, second_charge);
}

/// Each track becomes an electron, whose bremsstrahlung adds a share to its momentum.
Scene as_electrons(Scene scene, float brem_share = 0) {
  for (Particle& each : scene.particles) each.ecal = {1, 1, brem_share * each.p};
  return scene;
}

Scene far_electron_and_muon() {
  Scene scene = as_electrons(track(1100, 3, 0, 3));
  scene.particles.push_back(track(1100, 4, 0, -3, true).particles[0]);
  return scene;
}

/// With the kinematics of `decay`.
Scene diphoton(float mass, float pt, float e19 = 0.9F) {
  Scene scene = collision({});
  for (const float side : {-1.F, 1.F})
    scene.photons.push_back(photon(0.5F * Vector3{pt, side * mass, pt * std::sinh(3.F)}, e19));
  return scene;
}

Scene with_second_collision(Scene scene) {
  scene.vertices.push_back({{0, 0, 50}});
  return scene;
}

Scene moved_to_gas_cell(Scene scene) {
  scene.vertices[0].position.z -= 400;
  for (Particle& each : scene.particles) each.state.z -= 400;
  return scene;
}

struct Case {
  std::string what;
  Scene scene;
  /// Without "Hlt1", and besides those that any such event fires.
  Names lines;
};

// clang-format off
std::vector<Case> cases() {
  const BeamState from_gas{.state = {0, 0, -400, 0.01, 0}};
  return {
      {"a soft prompt track", track(500, 3, 0, 0), {}},
      {"a hard displaced track", track(4000, 3, 0, 0.3), {"TrackMVA"}},
      {"the same in the gas cell", moved_to_gas_cell(track(4000, 3, 0, 0.3)), {}},
      {"a hard displaced muon", track(4000, 3, 0, 0.3, true), {"TrackMVA", "TrackMuonMVA"}},
      {"a W's muon", track(40000, 3, 0, 0, true), {"SingleHighPtMuon", "SingleHighPtMuonNoMuID"}},
      {"a soft muon from far away", track(100, 4, 0, 5, true), {"LowPtMuon"}},
      {"a track in RICH 1's corner", track(7000, 2, -2.5, 0), {}},
      {"a faster one", track(9000, 2, -2.5, 0), {"RICH1Alignment", "SingleHighPtMuonNoMuID"}},
      {"a track in RICH 2's corner", track(9000, 2.7, 0.6, 0), {"RICH2Alignment", "SingleHighPtMuonNoMuID"}},
      {"D0 to K K", decay(1865, {kaon, kaon}, 3000, 4), {"D2KK"}},
      {"D0 to K pi", decay(1865, {kaon, pion}, 3000, 4), {"D2KPi", "D2KPiAlignment"}},
      {"D0 to pi pi", decay(1865, {pion, pion}, 3000, 4), {"D2PiPi"}},
      {"a D0 that barely flies", decay(1865, {kaon, pion}, 3000, 0.5), {}},
      {"a D0 in the gas cell", moved_to_gas_cell(decay(1865, {kaon, pion}, 3000, 4)), {}},
      {"K pi of one charge", decay(1865, {kaon, pion}, 3000, 4, false, 1), {}},
      {"a soft Ks", decay(497.6, {pion, pion}, 1500, 100), {"KsToPiPi"}},
      {"a hard Ks", decay(497.6, {pion, pion}, 3000, 100), {"KsToPiPi", "TwoTrackKs"}},
      {"a Ks whose pions pass as muons", decay(497.6, {pion, pion}, 2200, 100, true),
       {"KsToPiPi", "KsToPiPiDoubleMuonMisID", "DiMuonLowMass", "DisplacedDiMuon", "LowPtDiMuon", "DisplacedLeptons"}},
      {"a Lambda", decay(1115.7, {proton, pion}, 1500, 200), {"L02PPi", "KsToPiPi"}},
      {"Ks to mu mu", dimuon(497.6, 800, 50), {"DiMuonSoft", "KsToPiPi", "LowPtDiMuon"}},
      {"a prompt J/psi", dimuon(3097, 1500, 0), {"DiMuonHighMass", "DiMuonJpsiMassAlignment", "DiMuonDrellYan_VLowMass"}},
      {"a J/psi from beauty", dimuon(3097, 1500, 5),
       {"DiMuonHighMass", "DiMuonJpsiMassAlignment", "DiMuonDrellYan_VLowMass", "DiMuonLowMass", "DisplacedDiMuon",
        "LowPtDiMuon", "DisplacedLeptons"}},
      {"an Upsilon", dimuon(9460, 3000, 0), {"DiMuonHighMass", "DiMuonDrellYan"}},
      {"light muons of one charge", dimuon(4000, 3000, 0, 1), {"DiMuonDrellYan_VLowMass_SS"}},
      {"heavy muons of one charge", dimuon(8000, 3000, 0, 1), {"DiMuonDrellYan_SS"}},
      {"a displaced electron", as_electrons(track(1900, 3, 0, 0.3)), {"TrackElectronMVA"}},
      {"a softer one", as_electrons(track(900, 3, 0, 0.3)), {}},
      {"the same with bremsstrahlung", as_electrons(track(900, 3, 0, 0.3), 1), {"TrackElectronMVA"}},
      {"a prompt electron", as_electrons(track(5000, 3, 0, 0)), {}},
      {"one that was harder", as_electrons(track(5000, 3, 0, 0), 0.3), {"SingleHighPtElectron"}},
      {"displaced electrons", as_electrons(decay(1000, {0, 0}, 1200, 5)), {"DisplacedDielectron"}},
      {"prompt electrons", as_electrons(decay(1000, {0, 0}, 1200, 0)), {}},
      {"an electron and a muon with no vertex", far_electron_and_muon(), {"DisplacedLeptons"}},
      {"a VELO track with a shower", {.velo_tracks = {{}, {}}, .velo_ecal_ets = {0, 14000}}, {}},
      {"one with a larger shower", {.velo_tracks = {{}, {}}, .velo_ecal_ets = {0, 16000}}, {"SingleHighEt"}},
      {"Bs to two photons", diphoton(5367, 4000), {"Bs2GammaGamma"}},
      {"heavier photon pairs", diphoton(9000, 4000), {}},
      {"a pi0", diphoton(135, 1500), {"Pi02GammaGamma"}},
      {"a softer pi0", diphoton(135, 1300), {}},
      {"a pi0 with wide clusters", diphoton(135, 1500, 0.65), {}},
      {"a pi0 among two collisions", with_second_collision(diphoton(135, 1500)), {}},
      {"beam gas", {.odin = Odin{.crossing_type = beam_1_only}, .velo_tracks = {from_gas}, .hits_per_track = 12},
       {"BeamGas"}},
      {"the same with both beams", {.velo_tracks = {from_gas}, .hits_per_track = 12}, {}},
      {"no beam", {.odin = Odin{}}, {}},
      {"luminosity", {.odin = Odin{.orbit = 60, .event_type = luminosity_event}}, {"ODINLumi"}},
      {"luminosity, in one orbit of 30", {.odin = Odin{.orbit = 61, .event_type = luminosity_event}},
       {"ODINLumi", "ODIN1kHzLumi"}},
      {"no bias", {.odin = Odin{.event_type = no_bias_event}}, {"ODINNoBias"}},
      {"calibration", {.odin = Odin{.calibration_type = 2}}, {"ODINCalib"}},
      {"time alignment", {.odin = Odin{.tae_window = 3}}, {"TAEPassthrough"}},
      {"a read-out error", {.banks = {blank_bank(BankType::scifi_error, 1, 4)}}, {"ErrorBank"}},
      {"too large", {.banks = oversized_banks()}, {"PassthroughLargeEvent"}},
  };
}
// clang-format on

TEST(DefaultMenu, FiresEveryLineOnItsOwnEvents) {
  const std::vector<Case> all = cases();
  std::vector<Scene> scenes(all.size());
  std::transform(all.begin(), all.end(), scenes.begin(), [](const Case& each) { return each.scene; });
  const std::vector<Outcome> outcomes = run_scenes(unscaled_menu(), scenes, {.makes_pairs = true});

  Names fired;
  for (size_t event = 0; event < all.size(); ++event) {
    Names expected{"Hlt1Passthrough", "Hlt1GECPassthrough"};
    if (!scenes[event].particles.empty() || !scenes[event].velo_tracks.empty()) expected.insert("Hlt1VeloMicroBias");
    for (const std::string& line : all[event].lines) expected.insert("Hlt1" + line);
    EXPECT_THAT(outcomes[event].lines, testing::ContainerEq(expected)) << all[event].what;
    fired.insert(outcomes[event].lines.begin(), outcomes[event].lines.end());
  }
  for (const Line& line : default_menu().lines) EXPECT_TRUE(fired.contains(line.name)) << line.name;
}

/// LHCb's curve for the one-track lines, where x is pT in GeV less the line's offset.
double least_ip_chi2(double x) { return x > 26 ? 7.4 : 7.4 * std::exp(1 / square(x - 2) + 1.248 * (26 - x) / 26); }

TEST(DefaultMenu, FollowsTheCurveOfTheOneTrackLines) {
  for (const auto& [line, offset] : {std::pair{"Hlt1TrackMVA", 0.296}, {"Hlt1TrackMuonMVA", 0.0}}) {
    std::vector<Scene> scenes;
    for (const double x : {2.4, 3.0, 8.0, 25.0, 27.0, 100.0}) {
      for (const double margin : {0.999, 1.001}) {
        scenes.push_back(track(1000 * (x + offset), 3, 0, 1, true));
        scenes.back().particles[0].ip_chi2 = margin * least_ip_chi2(x);
      }
    }
    const std::vector<Outcome> outcomes = run_scenes(default_menu(), scenes);
    for (size_t event = 0; event < scenes.size(); ++event) {
      EXPECT_EQ(outcomes[event].lines.contains(line), event % 2 == 1) << line << " in event " << event;
    }
  }
}

TEST(DefaultMenu, RoutesItsLines) {
  const std::map<std::string, uint32_t> special{{"Hlt1ODINLumi", 1},       {"Hlt1ODIN1kHzLumi", 1},
                                                {"Hlt1VeloMicroBias", 2},  {"Hlt1BeamGas", 2},
                                                {"Hlt1D2KPiAlignment", 3}, {"Hlt1DiMuonJpsiMassAlignment", 4},
                                                {"Hlt1RICH1Alignment", 5}, {"Hlt1TAEPassthrough", 6},
                                                {"Hlt1RICH2Alignment", 7}, {"Hlt1Pi02GammaGamma", 9},
                                                {"Hlt1ODINCalib", 10},     {"Hlt1ODINNoBias", 16},
                                                {"Hlt1ErrorBank", 25},     {"Hlt1PassthroughLargeEvent", 26}};
  constexpr uint32_t physics = 14;
  const CompiledMenu menu = compile_menu(default_menu());
  for (size_t line = 0; line < menu.line_names.size(); ++line) {
    const std::string& name = menu.line_names[line];
    const bool is_unrouted = name == "Hlt1Passthrough" || name == "Hlt1GECPassthrough";
    const uint32_t bit = special.contains(name) ? special.at(name) : physics;
    EXPECT_EQ(menu.routing_masks[line], is_unrouted ? 0 : 1U << bit) << name;
  }
}

}  // namespace
}  // namespace blau::test
