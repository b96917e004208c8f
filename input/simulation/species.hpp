#pragma once

#include <vector>

#include "stream/math.hpp"

namespace blau::simulated {

/// The Particle Data Group's codes. An antiparticle has the negative code.
namespace pdg {
inline constexpr int32_t electron = 11, muon = 13, neutrino = 14, photon = 22;
inline constexpr int32_t pi_zero = 111, pion = 211, eta = 221;
inline constexpr int32_t k_long = 130, k_short = 310, kaon = 321;
inline constexpr int32_t neutron = 2112, proton = 2212, lambda = 3122;
inline constexpr int32_t sigma_minus = 3112, sigma_plus = 3222, xi_minus = 3312, xi_zero = 3322, omega = 3334;
}  // namespace pdg

struct DecayMode {
  double share;
  std::vector<int32_t> daughters;
};

/// What a particle and its antiparticle have in common. Charge and daughters are those of the positive code.
struct Species {
  int32_t pdg_code;
  int charge;
  /// In MeV.
  double mass;
  /// The mean lifetime times c, in mm.
  double decay_length;
  bool own_antiparticle;
  /// Empty if it is stable.
  std::vector<DecayMode> modes;
};

/// Those that can reach the detector are known, and the pi0 and eta. A generator must decay all others.
bool is_known(int32_t pdg_code);
/// Throws Error for a code that the simulation does not know.
const Species& species(int32_t pdg_code);

inline int charge(int32_t pdg_code) { return pdg_code > 0 ? species(pdg_code).charge : -species(pdg_code).charge; }
inline int32_t antiparticle(int32_t pdg_code) { return species(pdg_code).own_antiparticle ? pdg_code : -pdg_code; }
inline bool is_hadron(int32_t pdg_code) { return abs(pdg_code) > 100; }
inline bool is_neutrino(int32_t pdg_code) { return abs(pdg_code) == 12 || abs(pdg_code) == 14 || abs(pdg_code) == 16; }
/// Z, W or Higgs.
inline bool is_heavy_boson(int32_t pdg_code) { return abs(pdg_code) >= 23 && abs(pdg_code) <= 25; }

}  // namespace blau::simulated
