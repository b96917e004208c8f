#include "input/simulation/species.hpp"

#include "stream/error.hpp"

namespace blau::simulated {
namespace {

// Rare modes are counted with a common one that is like them. One neutrino stands for all.
std::vector<Species> make_table() {
  using namespace pdg;
  constexpr double stable = infinity;
  // clang-format off
  return {
      // code, charge, mass, decay length, own antiparticle, modes
      {pion, 1, 139.570, 7804.5, false, {{1, {-muon, neutrino}}}},
      {photon, 0, 0, stable, true, {}},
      {electron, -1, 0.511, stable, false, {}},
      {pi_zero, 0, 134.977, 0, true, {{0.988, {photon, photon}}, {0.012, {electron, -electron, photon}}}},
      {proton, 1, 938.272, stable, false, {}},
      {neutron, 0, 939.565, stable, false, {}},
      {kaon, 1, 493.677, 3711, false,
       {{0.67, {-muon, neutrino}}, {0.22, {pion, pi_zero}}, {0.06, {pion, pion, -pion}},
        {0.05, {pi_zero, -electron, neutrino}}}},
      {muon, -1, 105.658, stable, false, {}},
      {neutrino, 0, 0, stable, false, {}},
      {k_short, 0, 497.611, 26.84, true, {{0.692, {pion, -pion}}, {0.308, {pi_zero, pi_zero}}}},
      {k_long, 0, 497.611, 15340, true,
       {{0.41, {pion, electron, -neutrino}}, {0.27, {-pion, -muon, neutrino}}, {0.19, {pi_zero, pi_zero, pi_zero}},
        {0.13, {pion, -pion, pi_zero}}}},
      {eta, 0, 547.862, 0, true,
       {{0.40, {photon, photon}}, {0.33, {pi_zero, pi_zero, pi_zero}}, {0.27, {pion, -pion, pi_zero}}}},
      {lambda, 0, 1115.683, 78.9, false, {{0.641, {proton, -pion}}, {0.359, {neutron, pi_zero}}}},
      {sigma_minus, -1, 1197.449, 44.34, false, {{1, {neutron, -pion}}}},
      {sigma_plus, 1, 1189.37, 24.04, false, {{0.516, {proton, pi_zero}}, {0.484, {neutron, pion}}}},
      {xi_minus, -1, 1321.71, 49.1, false, {{1, {lambda, -pion}}}},
      {xi_zero, 0, 1314.86, 87.1, false, {{1, {lambda, pi_zero}}}},
      {omega, -1, 1672.45, 24.61, false,
       {{0.678, {lambda, -kaon}}, {0.236, {xi_zero, -pion}}, {0.086, {xi_minus, pi_zero}}}},
  };
  // clang-format on
}

/// Null for a code that is not in the table.
const Species* find(int32_t pdg_code) {
  static const std::vector<Species> table = make_table();
  static const std::vector<const Species*> by_code = [] {
    std::vector<const Species*> entries;
    for (const Species& entry : table) {
      entries.resize(max<size_t>(entries.size(), entry.pdg_code + 1));
      entries[entry.pdg_code] = &entry;
    }
    return entries;
  }();
  const int64_t code = std::abs(int64_t{pdg_code});
  return code < std::ssize(by_code) ? by_code[code] : nullptr;
}

}  // namespace

bool is_known(int32_t pdg_code) { return find(pdg_code) != nullptr; }

const Species& species(int32_t pdg_code) {
  if (const Species* entry = find(pdg_code)) return *entry;
  throw Error("The simulation knows no particle with the PDG code {}. Add it to its table of species.", pdg_code);
}

}  // namespace blau::simulated
