// The cuts follow LHCb's first-level trigger of 2023. Terms are tested in the order written, so each cut starts with
// those that reject most for the least work.

#include "configuration/menus.hpp"

namespace blau {
namespace {

using enum CandidateType;

// clang-format off
std::vector<Definition> definitions() {
  return {
      {"gas_cell_end", "-341*mm"},
      {"from_beam_collision", "pv_z >= gas_cell_end"},
      {"past_gas_cell", "z >= gas_cell_end"},
      {"d0_mass", "1864.83*MeV"},
      {"d0_decay", "pt > 2*GeV and charge == 0 and all(pt > 0.8*GeV and ip > 0.06*mm) and doca < 0.2*mm"
                   " and vertex_chi2 < 20 and 2 < eta < 5 and d0_mass * flight_distance / p > 0.06*mm"
                   " and past_gas_cell and from_beam_collision"},
      {"d0_to_k_pi", "d0_decay and min(abs(mass(K, pi) - d0_mass), abs(mass(pi, K) - d0_mass)) < 100*MeV"},
      {"ks_to_pi_pi", "ip < 0.3*mm and all(ip_chi2 > 100) and vertex_chi2 < 10 and 400*MeV < mass(pi, pi) < 600*MeV"
                      " and past_gas_cell and from_beam_collision"},
      {"good_dimuon", "doca <= 0.2*mm and vertex_chi2 < 25 and past_gas_cell"},
      {"low_drell_yan", "good_dimuon and 2.9*GeV < mass(mu, mu) <= 5*GeV"},
      {"high_drell_yan", "good_dimuon and mass(mu, mu) > 5*GeV"},
  };
}

// The softer a track is, the further from its vertex it must pass.
std::vector<Line> track_lines() {
  return {
      {"Hlt1TrackMVA", track,
       "pt > 2.296*GeV and ip_chi2 > 7.4 and chi2_per_dof < 2.5 and from_beam_collision and (pt > 26.296*GeV"
       " or log(ip_chi2 / 7.4) > 1 / (pt/GeV - 2.296)**2 + 1.248 * (26.296 - pt/GeV) / 26)"},
      {"Hlt1TrackMuonMVA", track,
       "is_muon and pt > 2*GeV and ip_chi2 > 7.4 and chi2_per_dof < 100 and from_beam_collision and (pt > 26*GeV"
       " or log(ip_chi2 / 7.4) > 1 / (pt/GeV - 2)**2 + 1.248 * (26 - pt/GeV) / 26)"},
  };
}

std::vector<Line> hadron_lines() {
  return {
      {"Hlt1D2KK", hadron_pair, "d0_decay and abs(mass(K, K) - d0_mass) < 100*MeV"},
      {"Hlt1D2KPi", hadron_pair, "d0_to_k_pi"},
      {"Hlt1D2PiPi", hadron_pair, "d0_decay and abs(mass(pi, pi) - d0_mass) < 100*MeV"},
      {"Hlt1KsToPiPi", v0, "ks_to_pi_pi"},
      {"Hlt1KsToPiPiDoubleMuonMisID", v0, "all(is_muon and p >= 10*GeV) and ks_to_pi_pi"},
      {"Hlt1TwoTrackKs", v0,
       "pt > 2.5*GeV and all(pt > 470*MeV and p > 5*GeV and ip_chi2 > 50) and vertex_chi2 < 20 and 2 < eta < 4.2"
       " and 455*MeV < mass(pi, pi) < 545*MeV and dira > 0.99 and opening_angle < 141.5*mrad"
       " and first.ip * second.ip > 0.72*mm * ip and past_gas_cell and from_beam_collision"},
      {"Hlt1L02PPi", v0,
       "flight_chi2 > 180 and flight_radius > 2*mm and flight_z > 12*mm and dira > 0.9997 and mass(p, pi) < 1140*MeV"
       " and first.pt > 450*MeV and first.ip_chi2 > 12 and first.ip > 0.08*mm"
       " and second.pt > 80*MeV and second.ip_chi2 > 32 and second.ip > 0.2*mm"
       " and doca < 0.5*mm and pt > 500*MeV and vertex_chi2 < 16 and -80*mm < z < 650*mm and from_beam_collision"},
  };
}

std::vector<Line> muon_lines() {
  return {
      {"Hlt1SingleHighPtMuon", track, "pt > 6*GeV and is_muon and p > 6*GeV and chi2_per_dof < 100 and past_gas_cell"},
      {"Hlt1SingleHighPtMuonNoMuID", track, "pt > 8*GeV and p > 6*GeV and chi2_per_dof < 100 and past_gas_cell", 0.05},
      {"Hlt1LowPtMuon", track, "is_muon and ip >= 4*mm and pt >= 80*MeV and ip_chi2 >= 7.4 and past_gas_cell"},
      {"Hlt1DiMuonHighMass", muon_pair,
       "charge == 0 and good_dimuon and all(pt >= 300*MeV and p >= 6*GeV) and mass(mu, mu) >= 2.7*GeV"},
      {"Hlt1DiMuonLowMass", muon_pair, "charge == 0 and good_dimuon and all(ip_chi2 >= 4 and pt >= 500*MeV and p >= 3*GeV)"},
      {"Hlt1DisplacedDiMuon", muon_pair,
       "all(ip_chi2 >= 6 and pt > 500*MeV) and vertex_chi2 < 6 and mass(mu, mu) >= 215*MeV and 2 < eta < 5"
       " and past_gas_cell"},
      {"Hlt1DiMuonSoft", muon_pair,
       "radius > 3*mm and charge == 0 and all(ip_chi2 >= 100) and doca < 0.1*mm and -375*mm < z < 635*mm and eta > 0"
       " and ip < 0.04 * flight_z and opening_angle > 2*mrad"
       " and mass(mu, mu) < 600*MeV and not 400*MeV < mass(mu, mu) < 475*MeV"},
      {"Hlt1LowPtDiMuon", muon_pair,
       "charge == 0 and good_dimuon and all(ip >= 0.1*mm and ip_chi2 >= 1 and pt > 80*MeV and p > 3*GeV)"
       " and mass(mu, mu) > 220*MeV"},
      {"Hlt1DiMuonDrellYan", muon_pair, "charge == 0 and high_drell_yan"},
      {"Hlt1DiMuonDrellYan_SS", muon_pair, "charge != 0 and high_drell_yan"},
      {"Hlt1DiMuonDrellYan_VLowMass", muon_pair, "charge == 0 and low_drell_yan", 0.2},
      {"Hlt1DiMuonDrellYan_VLowMass_SS", muon_pair, "charge != 0 and low_drell_yan", 0.2},
  };
}

std::vector<Line> calorimeter_lines() {
  return {
      {"Hlt1TrackElectronMVA", track,
       "is_electron and pt_with_brem > 1*GeV and ip_chi2 > 3 and chi2_per_dof < 2.5 and from_beam_collision"
       " and (pt_with_brem > 26*GeV"
       " or log(ip_chi2 / 3) > 1 / (pt_with_brem/GeV - 1)**2 + 1.248 * (26 - pt_with_brem/GeV) / 26)"},
      {"Hlt1SingleHighPtElectron", track, "is_electron and pt_with_brem > 6*GeV and chi2_per_dof < 100 and past_gas_cell"},
      {"Hlt1DisplacedDielectron", lepton_pair,
       "doca < 0.082*mm and all(is_electron and ip_chi2 > 7.4 and pt_with_brem > 500*MeV) and charge == 0"
       " and vertex_chi2 < 7.4 and past_gas_cell"},
      {"Hlt1DisplacedLeptons", lepton_pair, "all(pt > 1*GeV and ip_chi2 > 7.4)"},
      {"Hlt1SingleHighEt", velo_track, "ecal_et > 15*GeV"},
      {"Hlt1Bs2GammaGamma", photon_pair, "3*GeV < mass < 8*GeV and all(pt > 2.5*GeV and e19 > 0.6) and pt > 1*GeV"},
      {"Hlt1Pi02GammaGamma", photon_pair,
       "pv_count <= 1 and 50*MeV < mass < 300*MeV and all(pt > 400*MeV and e19 > 0.7) and pt > 200*MeV * (10 - eta)", 0.05},
  };
}

std::vector<Line> alignment_lines() {
  return {
      {"Hlt1VeloMicroBias", event, "velo_track_count >= 1", 1, 1e-3},
      {"Hlt1BeamGas", velo_track, "has_beam_1 and not has_beam_2 and hit_count >= 12 and -550*mm < z < -300*mm", 1, 1e-3},
      {"Hlt1D2KPiAlignment", hadron_pair, "d0_to_k_pi"},
      {"Hlt1DiMuonJpsiMassAlignment", muon_pair,
       "charge == 0 and good_dimuon and all(pt >= 500*MeV and p >= 6*GeV) and abs(mass(mu, mu) - 3096.9*MeV) < 100*MeV"},
      {"Hlt1RICH1Alignment", track,
       "p > 30*GeV and 1.6 < eta < 2.04 and pt > 500*MeV and chi2_per_dof < 2"
       " and (0.5 < abs(phi) < 0.8 or 2.3 < abs(phi) < 2.65)"},
      {"Hlt1RICH2Alignment", track,
       "p > 60*GeV and 2.65 < eta < 2.8 and pt > 500*MeV and chi2_per_dof < 2"
       " and (0.55 < abs(phi) < 0.65 or 2.49 < abs(phi) < 2.59)"},
  };
}

std::vector<Line> technical_lines() {
  return {
      {"Hlt1Passthrough", event, "has_odin", 1e-4},
      {"Hlt1GECPassthrough", event, "not is_filtered", 1e-4},
      {"Hlt1ODINLumi", event, "is_luminosity"},
      {"Hlt1ODIN1kHzLumi", event, "is_luminosity and orbit_modulo(30) == 1"},
      {"Hlt1ODINNoBias", event, "is_no_bias", 1e-4},
      {"Hlt1ODINCalib", event, "calibration_type != 0"},
      {"Hlt1TAEPassthrough", event, "is_tae"},
      {"Hlt1ErrorBank", event, "has_faults", 0.01},
      {"Hlt1PassthroughLargeEvent", event, "is_too_large"},
  };
}

std::vector<RoutingBit> routing_bits() {
  return {
      {1, ".*Lumi.*"},
      {2, "Hlt1(VeloMicroBias|BeamGas)"},
      {3, "Hlt1D2KPiAlignment"},
      {4, "Hlt1DiMuonJpsiMassAlignment"},
      {5, "Hlt1RICH1Alignment"},
      {6, "Hlt1TAEPassthrough"},
      {7, "Hlt1RICH2Alignment"},
      {9, "Hlt1Pi02GammaGamma"},
      {10, "Hlt1ODINCalib"},
      {14, "Hlt1(Track.*|D2(KK|KPi|PiPi)|KsToPiPi.*|TwoTrackKs|L02PPi)"},
      {14, "Hlt1(SingleHighPtMuon.*|LowPt.*|DisplacedDiMuon|DiMuon(HighMass|LowMass|Soft|DrellYan.*))"},
      {14, "Hlt1(SingleHigh(PtElectron|Et)|Displaced(Dielectron|Leptons)|Bs2GammaGamma)"},
      {16, "Hlt1ODINNoBias"},
      {25, "Hlt1ErrorBank"},
      {26, "Hlt1PassthroughLargeEvent"},
  };
}
// clang-format on

}  // namespace

Menu default_menu() {
  Menu menu{.definitions = definitions(), .routing_bits = routing_bits()};
  for (const auto& family :
       {track_lines(), hadron_lines(), muon_lines(), calorimeter_lines(), alignment_lines(), technical_lines()}) {
    menu.lines.insert(menu.lines.end(), family.begin(), family.end());
  }
  return menu;
}

}  // namespace blau
