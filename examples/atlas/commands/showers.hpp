#pragma once

// A simple simulation of the barrel calorimeter: showers as spots of energy, and Gaussian noise.

#include "calorimeter_layout.hpp"
#include "commands/collisions.hpp"

namespace blau::inline atlas {

/// In MeV, for each of barrel_cells().
struct CalorimeterResponse {
  std::vector<float> deposits, energies;
};

CalorimeterResponse simulate_calorimeter(const std::vector<TrueParticle>& particles,
                                         const std::vector<CellShape>& cells, Dice& dice);

/// An electron of 15 to 50 GeV in pT, within |eta| < 1.2. Without its charge it is a photon.
TrueParticle simulate_electron(Dice& dice);

}  // namespace blau::inline atlas
