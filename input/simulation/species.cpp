#include "input/simulation/species.hpp"

#include "stream/error.hpp"

namespace blau::simulated {
namespace {

// Commonest first. The modes of charm and beauty hadrons are a few that stand for hundreds: they give about the right
// numbers of charged particles, kaons and leptons, and are no source of branching fractions.
std::vector<Species> make_table() {
  using namespace pdg;
  constexpr double stable = infinity;
  // clang-format off
  return {
      // code, charge, mass, width, decay length, own antiparticle, modes
      {pion, 1, 139.570, 0, 7804.5, false, {{1, {-muon, neutrino}}}},
      {photon, 0, 0, 0, stable, true, {}},
      {electron, -1, 0.511, 0, stable, false, {}},
      {pi_zero, 0, 134.977, 0, 0, true, {{0.988, {photon, photon}}, {0.012, {electron, -electron, photon}}}},
      {proton, 1, 938.272, 0, stable, false, {}},
      {neutron, 0, 939.565, 0, stable, false, {}},
      {kaon, 1, 493.677, 0, 3711, false,
       {{0.67, {-muon, neutrino}}, {0.22, {pion, pi_zero}}, {0.06, {pion, pion, -pion}},
        {0.05, {pi_zero, -electron, neutrino}}}},
      {muon, -1, 105.658, 0, stable, false, {}},
      {neutrino, 0, 0, 0, stable, false, {}},
      {k_short, 0, 497.611, 0, 26.84, true, {{0.692, {pion, -pion}}, {0.308, {pi_zero, pi_zero}}}},
      {k_long, 0, 497.611, 0, 15340, true,
       {{0.41, {pion, electron, -neutrino}}, {0.27, {-pion, -muon, neutrino}}, {0.19, {pi_zero, pi_zero, pi_zero}},
        {0.13, {pion, -pion, pi_zero}}}},
      {rho, 0, 775.3, 149, 0, true, {{1, {pion, -pion}}}},
      {eta, 0, 547.862, 0, 0, true,
       {{0.40, {photon, photon}}, {0.33, {pi_zero, pi_zero, pi_zero}}, {0.27, {pion, -pion, pi_zero}}}},
      {lambda, 0, 1115.683, 0, 78.9, false, {{0.641, {proton, -pion}}, {0.359, {neutron, pi_zero}}}},
      {sigma_minus, -1, 1197.449, 0, 44.34, false, {{1, {neutron, -pion}}}},
      {sigma_plus, 1, 1189.37, 0, 24.04, false, {{0.516, {proton, pi_zero}}, {0.484, {neutron, pion}}}},
      {xi, -1, 1321.71, 0, 49.1, false, {{1, {lambda, -pion}}}},
      {phi, 0, 1019.461, 4.25, 0, true,
       {{0.50, {kaon, -kaon}}, {0.34, {k_short, k_long}}, {0.16, {pion, -pion, pi_zero}}}},
      {d_zero, 0, 1864.84, 0, 0.123, false,
       {{0.04, {-kaon, pion}}, {0.28, {-kaon, pion, pi_zero}}, {0.14, {-kaon, pion, pion, -pion}},
        {0.15, {k_short, pion, -pion, pi_zero}}, {0.15, {k_long, pion, -pion}}, {0.11, {k_long, pi_zero, pi_zero}},
        {0.065, {-kaon, -muon, neutrino}}, {0.065, {-kaon, -electron, neutrino}}}},
      {d_plus, 1, 1869.66, 0, 0.310, false,
       {{0.10, {-kaon, pion, pion}}, {0.16, {-kaon, pion, pion, pi_zero}}, {0.24, {k_short, pion, pi_zero}},
        {0.17, {k_long, pion, pion, -pion}}, {0.17, {k_long, -muon, neutrino}}, {0.16, {k_short, -electron, neutrino}}}},
      {d_s, 1, 1968.35, 0, 0.151, false,
       {{0.06, {kaon, -kaon, pion}}, {0.22, {phi, pion, pi_zero}}, {0.35, {eta, pion, pi_zero}},
        {0.25, {kaon, k_long, pion, -pion}}, {0.06, {eta, -muon, neutrino}}, {0.06, {eta, -electron, neutrino}}}},
      {j_psi, 0, 3096.900, 0, 0, true,
       {{0.06, {muon, -muon}}, {0.06, {electron, -electron}}, {0.88, {pion, -pion, pion, -pion, pi_zero}}}},
      {b_zero, 0, 5279.66, 0, 0.455, false,
       {{0.11, {-d_plus, -muon, neutrino}}, {0.11, {-d_plus, -electron, neutrino}}, {0.20, {-d_plus, d_s, pi_zero}},
        {0.56, {-d_zero, pion, -pion, rho, pi_zero}}, {0.02, {j_psi, kaon, -pion}}}},
      {b_plus, 1, 5279.34, 0, 0.491, false,
       {{0.11, {-d_zero, -muon, neutrino}}, {0.11, {-d_zero, -electron, neutrino}}, {0.20, {-d_zero, d_s, pi_zero}},
        {0.56, {-d_zero, pion, pion, -pion, pi_zero}}, {0.02, {j_psi, kaon, pi_zero}}}},
      {b_s, 0, 5366.92, 0, 0.456, false,
       {{0.10, {-d_s, -muon, neutrino}}, {0.10, {-d_s, -electron, neutrino}}, {0.80, {-d_s, pion, rho, pi_zero}}}},
      {z_boson, 0, 91187.6, 2495, 0, true, {{1, {muon, -muon}}}},
  };
  // clang-format on
}

}  // namespace

const Species& species(int32_t pdg_code) {
  static const std::vector<Species> table = make_table();
  for (const Species& entry : table) {
    if (entry.pdg_code == abs(pdg_code)) return entry;
  }
  throw Error("The simulation knows no particle with the PDG code {}. Add it to its table of species.", pdg_code);
}

}  // namespace blau::simulated
