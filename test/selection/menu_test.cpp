// The shipped menus, on made-up events. Each line has an event that must fire it, and a similar one that must not.

#include <gmock/gmock.h>

#include "configuration/configuration.hpp"
#include "device/selection/kinematics.hpp"
#include "selection/made_up_decays.hpp"

namespace blau::test {
namespace {

struct Case {
  /// Without "Hlt1".
  std::string line;
  Scene signal, near_miss;
};

using Cases = std::vector<Case>;

Cases operator+(Cases cases, const Cases& more) {
  cases.insert(cases.end(), more.begin(), more.end());
  return cases;
}

/// Of opposite charges.
Body two(Body (*daughter)(float), double mass, float flight) { return parent(mass, flight, daughter(1), daughter(-1)); }
Body same_sign(Body (*daughter)(float), double mass) { return parent(mass, 0, daughter(1), daughter(1)); }

Body ks(float flight = 100) { return two(pion, 497.6, flight); }
Body lambda(float flight = 200) { return parent(1115.7, flight, proton(1), pion(-1)); }
Body d0(float flight = 4) { return parent(1865, flight, kaon(-1), pion(1)); }
Body phi() { return two(kaon, 1019.5, 0); }

Scene changed(Scene scene, const std::function<void(Particle&)>& change) {
  std::ranges::for_each(scene.particles, change);
  return scene;
}

Scene as_muons(const Scene& scene) {
  return changed(scene, [](Particle& each) { each.is_muon = 1; });
}

/// They keep their tags.
Scene with_doubtful_leptons(const Scene& scene) {
  return changed(scene, [](Particle& each) { each.ecal.electron_probability = each.muon_probability = 0.4F; });
}

Scene as_ghosts(const Scene& scene) {
  return changed(scene, [](Particle& each) { each.ghost_probability = 0.95F; });
}

/// Bremsstrahlung adds a share to each momentum.
Scene radiating(const Scene& scene, float share) {
  return changed(scene, [&](Particle& each) { each.ecal.brem_energy = share * each.p; });
}

Scene with_wide_showers(Scene scene) {
  for (EcalCluster& photon : scene.photons) photon.e49 = 0.8F;
  return scene;
}

Scene with_second_collision(Scene scene) {
  scene.vertices.push_back({{0, 0, 50}});
  return scene;
}

Scene with_odin(const Odin& odin, Scene scene = {}) {
  scene.odin = odin;
  return scene;
}

Scene with_ecal_et(float et, Scene scene) {
  scene.ecal_sums = {{12 * et, et}};
  return scene;
}

/// Regions count from the outside in.
Scene pi0_in_regions(uint32_t first, uint32_t second) {
  Scene scene = diphoton(135, 1500);
  scene.photons[0].seed = EcalGeometry::area(first).first_cell;
  scene.photons[1].seed = EcalGeometry::area(second).first_cell + 1;
  return scene;
}

/// Tracks that share a pT evenly, with this much azimuth between neighbours.
Scene spray(float pt, float step = 0.1F) {
  Scene scene = track(pion(1), pt / 4, 0);
  for (const float place : {1, 2, 3}) scene = joined(scene, track(pion(1), pt / 4, 0, 3, place * step));
  return scene;
}

/// A V0 that decays after the VELO, and whose line of flight misses the collision by `ip`.
Scene downstream(const Body& body, float pt, float ip) {
  Scene scene = decay(body, pt);
  std::swap(scene.particles, scene.downstream_particles);
  const Particle &first = scene.downstream_particles[0], &second = scene.downstream_particles[1];
  const Vector3 one = kinematics::momentum(first), other = kinematics::momentum(second);
  scene.downstream_pairs = {{.first = 0,
                             .second = 1,
                             .kinds = v0_pair,
                             .position = {first.state.x, first.state.y + ip, first.state.z},
                             .vertex_chi2 = 1,
                             .momentum = one + other,
                             .ip = ip,
                             .flight_chi2 = 1000,
                             .daughter_momenta = {one, other}}};
  return scene;
}

/// Three tracks from a point that no particle of the collision pointed to.
Scene interaction(float radius) {
  Scene scene = decay(parent(900, 0, two(pion, 600, 0), pion(1)), 2000);
  return changed(scene, [&](Particle& each) {
    each.state.y += radius;
    each.ip = radius;
    each.ip_chi2 = square(radius / 0.02F);
  });
}

// clang-format off
Cases technical_cases() {
  const Scene nothing, too_large{.banks = oversized_banks()};
  const Scene luminosity = with_odin({.orbit = 60, .event_type = luminosity_event});
  return {
      {"Passthrough", nothing, {.odin = std::nullopt}},
      {"ODINLumi", luminosity, nothing},
      {"ODIN1kHzLumi", with_odin({.orbit = 61, .event_type = luminosity_event}), luminosity},
      {"ODINNoBias", with_odin({.event_type = no_bias_event}), luminosity},
      {"ODINCalib", with_odin({.calibration_type = 2}), nothing},
      {"TAEPassthrough", with_odin({.tae_window = 3}), nothing},
      {"ErrorBank", {.banks = {blank_bank(BankType::scifi_error, 1, 4)}}, too_large},
      {"PassthroughLargeEvent", too_large, nothing},
      {"VeloMicroBias", velo_tracks(1, 0), nothing},
  };
}

/// For lines that are in every proton-proton menu.
Cases common_cases() {
  const Scene hard = track(pion(1), 4000, 0.3), jpsi = decay(two(muon, 3097, 0), 1500);
  const Scene soft_electron = track(electron(1), 900, 0.3), w_muon = track(muon(1), 40000, 0);
  const Scene light_dimuon = decay(two(muon, 1500, 5), 1500), prompt_dimuon = decay(two(muon, 1500, 0), 1500);
  const Scene heavy_dimuon = decay(two(muon, 8000, 0), 3000), heavy_same_sign = decay(same_sign(muon, 8000), 3000);
  const Scene d0_to_k_pi = decay(d0(), 3000), beauty = decay(two(pion, 3500, 10), 6000);
  const auto gas = moved_to_gas_cell;
  return {
      {"TrackMVA", hard, track(pion(1), 4000, 0.05)},
      {"TrackMVA", hard, gas(hard)},
      {"TrackMuonMVA", track(muon(1), 3000, 0.5), hard},
      {"TrackElectronMVA", radiating(soft_electron, 3), soft_electron},
      {"TwoTrackMVA", beauty, decay(two(pion, 1100, 0.5F), 1100)},
      {"TwoTrackMVA", beauty, gas(beauty)},

      {"D2KK", decay(two(kaon, 1865, 4), 3000), d0_to_k_pi},
      {"D2PiPi", decay(two(pion, 1865, 4), 3000), d0_to_k_pi},
      {"D2KPi", d0_to_k_pi, decay(d0(0.5F), 3000)},
      {"D2KPi", decay(parent(1865, 4, pion(-1), kaon(1)), 3000), gas(d0_to_k_pi)},
      {"D2KPiAlignment", d0_to_k_pi, decay(parent(1865, 4, kaon(1), pion(1)), 3000)},
      {"KsToPiPi", decay(ks(), 1500), decay(two(pion, 700, 100), 1500)},
      {"KsToPiPiDoubleMuonMisID", as_muons(decay(ks(), 2200)), decay(ks(), 2200)},
      {"TwoTrackKs", decay(ks(), 4000), decay(ks(), 2400)},
      {"L02PPi", decay(lambda(), 1500), decay(ks(), 1500)},

      {"SingleHighPtMuon", w_muon, track(pion(1), 40000, 0)},
      {"SingleHighPtMuonNoMuID", track(pion(1), 40000, 0), track(pion(1), 7000, 0)},
      {"LowPtMuon", track(muon(1), 100, 5, 4), track(muon(1), 100, 3, 4)},
      {"DiMuonHighMass", jpsi, decay(two(muon, 2600, 0), 1500)},
      {"DiMuonJpsiMassAlignment", jpsi, decay(two(muon, 3686, 0), 1500)},
      {"DiMuonLowMass", light_dimuon, prompt_dimuon},
      {"DisplacedDiMuon", light_dimuon, prompt_dimuon},
      {"LowPtDiMuon", light_dimuon, prompt_dimuon},
      {"DiMuonSoft", decay(two(muon, 497.6, 50), 800), as_muons(decay(two(pion, 497.6, 50), 800))},
      {"DiMuonDrellYan", heavy_dimuon, heavy_same_sign},
      {"DiMuonDrellYan_SS", heavy_same_sign, heavy_dimuon},
      {"DiMuonDrellYan_VLowMass", decay(two(muon, 4000, 0), 3000), heavy_dimuon},
      {"DiMuonDrellYan_VLowMass_SS", decay(same_sign(muon, 4000), 3000), heavy_same_sign},

      {"SingleHighPtElectron", radiating(track(electron(1), 5000, 0), 2), track(electron(1), 5000, 0)},
      {"DisplacedDielectron", decay(two(electron, 1000, 5), 1200), decay(two(electron, 1000, 0), 1200)},
      {"DisplacedLeptons", joined(track(electron(1), 1100, 3), track(muon(1), 1100, -3, 4)), track(muon(1), 1100, 3)},
      {"SingleHighEt", {.velo_tracks = {{}, {}}, .velo_ecal_ets = {0, 16000}}, {.velo_tracks = {{}}, .velo_ecal_ets = {14000}}},
      {"Bs2GammaGamma", diphoton(5367, 4000), diphoton(9000, 4000)},
      {"Pi02GammaGamma", diphoton(135, 1500), diphoton(135, 1300)},
      {"Pi02GammaGamma", diphoton(135, 1500), diphoton(135, 1500, 0.65F)},
      {"Pi02GammaGamma", diphoton(135, 1500), with_second_collision(diphoton(135, 1500))},

      {"BeamGas", velo_tracks(1, -400, beam_1_only), velo_tracks(1, -400)},
      {"RICH1Alignment", track(pion(1), 9000, 0, 2, -2.5F), track(pion(1), 7000, 0, 2, -2.5F)},
      {"RICH2Alignment", track(pion(1), 9000, 0, 2.7F, 0.6F), track(pion(1), 9000, 0, 2.7F, 1)},

      {"SMOG2MinimumBias", gas(track(pion(1), 400, 0)), track(pion(1), 400, 0)},
      {"SMOG2SingleTrackHighPt", gas(track(pion(1), 4000, 0)), gas(track(pion(1), 2000, 0))},
      {"SMOG2SingleTrackVeryHighPt", gas(w_muon), w_muon},
      {"SMOG2SingleMuon", gas(track(muon(1), 2000, 0)), gas(track(pion(1), 2000, 0))},
      {"SMOG2DiMuonHighMass", gas(jpsi), jpsi},
      {"SMOG2DisplacedDiMuon", gas(light_dimuon), gas(prompt_dimuon)},
      {"SMOG2D2KPi", gas(d0_to_k_pi), d0_to_k_pi},
      {"SMOG2TwoTrack", gas(beauty), beauty},
      {"SMOG2KsToPiPi", gas(decay(ks(), 1500)), decay(ks(), 1500)},
      {"SMOG2L02PPi", gas(decay(lambda(), 1500)), gas(decay(ks(), 1500))},
      {"SMOG2DiProton", gas(decay(two(proton, 2984, 0), 6000)), decay(two(proton, 2984, 0), 6000)},
  };
}

Cases hadron_cases() {
  const auto charm = [](double mass, const Body& first, const Body& second, float flight = 5) {
    return decay(parent(mass, flight, first, second), 6000);
  };
  const auto hyperon = [](double mass, const Body& track) { return decay(parent(mass, 60, lambda(100), track), 3000); };
  const auto kaon_decay = [](double mass, const Body& pair) { return decay(parent(mass, 150, pair, pion(1)), 2000); };
  const Scene hard = track(pion(1), 4000, 0.3), xi = hyperon(1321.7, pion(-1)), omega = hyperon(1672.5, kaon(-1));
  const Scene ks_pi_pi = charm(1865, ks(), two(pion, 775, 0)), ks_k_k = charm(1865, ks(), phi(), 15);
  return {
      {"TrackMVA", hard, as_ghosts(hard)},
      {"Dst2D0Pi", charm(2010.3, d0(), pion(1), 0), charm(2050, d0(), pion(1), 0)},
      {"D2KsPiPi", ks_pi_pi, ks_k_k},
      {"D2KsKK", ks_k_k, ks_pi_pi},
      {"D2PhiPi", charm(1968.3, phi(), pion(1), 8), charm(2200, phi(), pion(1), 8)},
      {"Tau2PhiMu", charm(1776.9, phi(), muon(1), 8), charm(1776.9, phi(), pion(1), 8)},
      {"TwoKs", charm(1865, ks(), ks(60)), charm(1865, ks(), two(pion, 600, 60))},
      {"KsDetachedTrack", charm(1869.7, ks(), pion(1)), charm(1869.7, ks(), pion(1), 0)},
      {"LambdaDetachedTrack", charm(2286.5, lambda(), pion(1)), charm(2286.5, lambda(), pion(1), 0)},
      {"Xi2LambdaPi", xi, hyperon(1321.7, pion(1))},
      {"Omega2LambdaK", omega, xi},
      {"Kplus2PiPiPi", kaon_decay(493.7, two(pion, 320, 0)), kaon_decay(600, two(pion, 320, 0))},
      {"Kplus2PiMuMu", kaon_decay(493.7, two(muon, 300, 0)), kaon_decay(600, two(muon, 300, 0))},
      {"Kplus2PiEE", kaon_decay(493.7, two(electron, 200, 0)), kaon_decay(600, two(electron, 200, 0))},

      {"DiProtonHighMass", decay(two(proton, 9400, 0), 9000), decay(two(proton, 9400, 0), 5000)},
      {"ConeJet15GeV", spray(16000), spray(16000, 1.5F)},
      {"ConeJet30GeV", spray(32000), spray(28000)},
      {"ConeJet50GeV", spray(52000), track(pion(1), 52000, 0)},
      {"ConeJet100GeV", spray(105000), spray(95000)},

      {"BGINoBeam", velo_tracks(6, 0, no_beam), velo_tracks(6, 0)},
      {"BGIBeamOne", velo_tracks(6, 0, beam_1_only), velo_tracks(2, 0, beam_1_only)},
      {"BGIBeamTwo", velo_tracks(6, 0, beam_2_only), velo_tracks(6, 0, beam_1_only)},
      {"BGIBeamBeam", velo_tracks(12, -800), velo_tracks(12, -400)},
      {"MaterialVertex", interaction(6), interaction(2)},
      {"VeloClosingMicroBias", with_odin({.event_type = velo_open_event}, velo_tracks(1, 0)), velo_tracks(1, 0)},
  };
}

Cases lepton_and_photon_cases() {
  const Scene displaced = decay(two(muon, 1000, 5), 1000), soft = decay(two(muon, 300, 100), 330);
  const Scene prompt = decay(two(muon, 800, 0), 4000), prompt_same_sign = decay(same_sign(muon, 800), 4000);
  const Scene light = decay(two(electron, 100, 0), 2000), light_displaced = decay(two(electron, 200, 20), 2000);
  const Scene heavy = decay(two(electron, 9460, 0), 2000), heavy_same_sign = decay(same_sign(electron, 9460), 2000);
  const Body unidentified{muon(1).mass, -1};
  return {
      {"DiMuonDisplaced", displaced, with_doubtful_leptons(displaced)},
      {"DiMuonDisplacedSoftPT", changed(soft, [](Particle& each) { each.p *= 2; }), decay(two(muon, 300, 0), 700)},
      {"DiMuonNoIP", prompt, with_doubtful_leptons(prompt)},
      {"DiMuonNoIP_SS", prompt_same_sign, prompt},
      {"DiElectronLowMass", light, light_displaced},
      {"DiElectronLowMassDisplaced", light_displaced, light},
      {"DiElectronHighMass", heavy, with_doubtful_leptons(heavy)},
      {"DiElectronHighMass_SS", heavy_same_sign, heavy},
      {"JpsiTagAndProbe", decay(parent(3097, 5, muon(1), unidentified), 3000), decay(two(pion, 3097, 5), 3000)},
      {"UpsilonAlignment", decay(two(muon, 9460, 0), 2000), decay(two(muon, 7000, 0), 2000)},

      {"Bs2GammaGamma", diphoton(5367, 4000, 0.4F), with_wide_showers(diphoton(5367, 4000, 0.4F))},
      {"DiPhotonHighMass", diphoton(5367, 5000), diphoton(5367, 2000)},
      {"Pi02GammaGammaOuter", pi0_in_regions(0, 0), pi0_in_regions(0, 1)},
      {"Pi02GammaGammaMiddle", pi0_in_regions(1, 1), pi0_in_regions(2, 1)},
      {"Pi02GammaGammaInner", pi0_in_regions(2, 2), pi0_in_regions(2, 1)},
      {"Pi02GammaGammaMiddleOuter", pi0_in_regions(1, 0), pi0_in_regions(1, 1)},
      {"Pi02GammaGammaInnerMiddle", pi0_in_regions(1, 2), pi0_in_regions(0, 2)},
  };
}

Cases downstream_cases() {
  const Body far_ks = ks(1000), far_lambda = lambda(1000);
  return {
      {"DownstreamKsToPiPi", downstream(far_ks, 5000, 10), downstream(far_ks, 5000, 1)},
      {"DownstreamLambdaToPPi", downstream(far_lambda, 8000, 1), downstream(far_lambda, 2000, 10)},
      {"DownstreamPromptKsToPiPi", downstream(far_ks, 1000, 0), downstream(two(pion, 600, 1000), 1000, 0)},
      {"DownstreamPromptLambdaToPPi", downstream(far_lambda, 1000, 0), downstream(far_ks, 1000, 0)},
      {"DownstreamGammaToEE", downstream(two(electron, 5, 1000), 3000, 0), downstream(far_ks, 3000, 0)},
  };
}

Cases lead_lead_cases() {
  const Scene hadronic = velo_tracks(20, 0), too_large{.banks = oversized_banks()};
  const Scene rho = decay(two(pion, 775, 0), 100), jpsi = decay(two(muon, 3097, 0), 100);
  const Scene photons = diphoton(5000, 100);
  return {
      {"PbPbCentral", with_ecal_et(2500e3, hadronic), with_ecal_et(1000e3, hadronic)},
      {"PbPbSemiCentral", with_ecal_et(1000e3, hadronic), with_ecal_et(2500e3, hadronic)},
      {"PbPbPeripheral", with_ecal_et(50e3, hadronic), with_ecal_et(1000e3, hadronic)},
      {"PbPbMinimumBias", hadronic, velo_tracks(2, 0)},
      {"PbGasMinimumBias", velo_tracks(20, -450), hadronic},
      {"UPCOneTrack", track(pion(1), 300, 0), with_ecal_et(50e3, track(pion(1), 300, 0))},
      {"UPCTwoTrack", rho, decay(two(pion, 775, 0), 2000)},
      {"UPCMuon", track(muon(1), 1500, 0), track(pion(1), 1500, 0)},
      {"UPCDiMuon", jpsi, joined(hadronic, jpsi)},
      {"UPCDiElectron", decay(two(electron, 3097, 0), 100), jpsi},
      {"UPCPhoton", photons, with_ecal_et(50e3, photons)},
      {"UPCDiPhoton", photons, with_ecal_et(50e3, photons)},
  };
}
// clang-format on

/// Every line needs a case, but those that depend on the global event cut, which lead_lead_test.cpp tries.
void expect_menu_passes(std::string_view sequence, const Cases& cases) {
  const Names ungated{"Hlt1GECPassthrough", "Hlt1Passthrough"};
  std::vector<Scene> scenes{Scene{}};
  for (const Case& each : cases) scenes.insert(scenes.end(), {each.signal, each.near_miss});
  const std::vector<Names> fired = fired_unscaled(sequence, scenes);
  EXPECT_EQ(fired[0], ungated) << "in an empty event";

  Names tried{"Hlt1GECPassthrough", "Hlt1PbPbPassthroughBusyEvent"};
  for (size_t index = 0; index < cases.size(); ++index) {
    const std::string line = "Hlt1" + cases[index].line;
    EXPECT_THAT(fired[2 * index + 1], testing::Contains(line)) << "case " << index;
    EXPECT_THAT(fired[2 * index + 2], testing::Not(testing::Contains(line))) << "case " << index;
    tried.insert(line);
  }
  for (const Line& line : shipped_configuration(sequence).menu.lines) {
    EXPECT_TRUE(tried.contains(line.name)) << line.name << " has no case";
  }
}

Cases cases_without_ut() { return technical_cases() + common_cases() + hadron_cases() + lepton_and_photon_cases(); }

TEST(Menus, FireEveryLineOf2023) { expect_menu_passes("hlt1_pp_forward", technical_cases() + common_cases()); }

TEST(Menus, FireEveryDefaultLine) { expect_menu_passes("hlt1_pp_default", cases_without_ut() + downstream_cases()); }

TEST(Menus, FireEveryLineWithoutUt) { expect_menu_passes("hlt1_pp_no_ut", cases_without_ut()); }

TEST(Menus, FireEveryLeadLeadLine) { expect_menu_passes("hlt1_PbPb", technical_cases() + lead_lead_cases()); }

TEST(Menus, KeepNoPhysicsOfSoftPromptTracks) {
  const Scene soft = joined(decay(two(pion, 775, 0), 600), joined(track(muon(1), 500, 0), track(electron(-1), 400, 0)));
  for (const char* sequence : {"hlt1_pp_forward", "hlt1_pp_default"}) {
    EXPECT_EQ(fired_unscaled(sequence, {soft})[0],
              (Names{"Hlt1GECPassthrough", "Hlt1Passthrough", "Hlt1VeloMicroBias"}));
  }
}

/// LHCb's curve for the one-track lines, where x is pT in GeV less the line's offset.
double least_ip_chi2(double x) { return x > 26 ? 7.4 : 7.4 * std::exp(1 / square(x - 2) + 1.248 * (26 - x) / 26); }

TEST(Menus, FollowTheCurveOfTheOneTrackLines) {
  for (const auto& [line, offset] : {std::pair{"Hlt1TrackMVA", 0.296}, {"Hlt1TrackMuonMVA", 0.0}}) {
    std::vector<Scene> scenes;
    for (const double x : {2.4, 3.0, 8.0, 25.0, 27.0, 100.0}) {
      for (const double margin : {0.999, 1.001}) {
        scenes.push_back(track(muon(1), 1000 * (x + offset), 1));
        scenes.back().particles[0].ip_chi2 = margin * least_ip_chi2(x);
      }
    }
    const std::vector<Names> fired = fired_unscaled("hlt1_pp_forward", scenes);
    for (size_t event = 0; event < scenes.size(); ++event) {
      EXPECT_EQ(fired[event].contains(line), event % 2 == 1) << line << " in event " << event;
    }
  }
}

/// Bit 14 is for physics.
uint32_t expected_routing(const std::string& line) {
  const std::pair<const char*, uint32_t> by_start[] = {{"ODINLumi", 1},
                                                       {"ODIN1kHzLumi", 1},
                                                       {"VeloMicroBias", 2},
                                                       {"BeamGas", 2},
                                                       {"D2KPiAlignment", 3},
                                                       {"DiMuonJpsiMassAlignment", 4},
                                                       {"RICH1Alignment", 5},
                                                       {"TAEPassthrough", 6},
                                                       {"RICH2Alignment", 7},
                                                       {"VeloClosing", 8},
                                                       {"Pi02GammaGamma", 9},
                                                       {"ODINCalib", 10},
                                                       {"BGI", 11},
                                                       {"UpsilonAlignment", 12},
                                                       {"SMOG2", 15},
                                                       {"PbGas", 15},
                                                       {"ODINNoBias", 16},
                                                       {"ErrorBank", 25},
                                                       {"PassthroughLargeEvent", 26},
                                                       {"PbPbPassthroughBusyEvent", 26}};
  for (const auto& [start, bit] : by_start) {
    if (line.starts_with(std::string("Hlt1") + start)) return 1U << bit;
  }
  return Names{"Hlt1Passthrough", "Hlt1GECPassthrough", "Hlt1MaterialVertex"}.contains(line) ? 0 : 1U << 14;
}

TEST(Menus, RouteTheirLines) {
  for (const char* sequence : {"hlt1_pp_forward", "hlt1_pp_default", "hlt1_PbPb"}) {
    const CompiledMenu menu = compile_menu(shipped_configuration(sequence).menu);
    for (size_t line = 0; line < menu.line_names.size(); ++line) {
      EXPECT_EQ(menu.routing_masks[line], expected_routing(menu.line_names[line])) << menu.line_names[line];
    }
  }
}

}  // namespace
}  // namespace blau::test
