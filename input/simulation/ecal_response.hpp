#pragma once

#include "device/ecal/ecal_geometry.hpp"
#include "input/simulation/crossing.hpp"
#include "input/simulation/random.hpp"

namespace blau::simulated {

/// The energy that the particles' showers leave in each cell, in MeV.
std::vector<float> shower_in_ecal(const EcalGeometry& geometry, const std::vector<Impact>& impacts, Random& random);

/// The ADC count of each cell, noise included.
std::vector<int32_t> digitise_ecal(const EcalGeometry& geometry, const std::vector<float>& energies, Random& random);

}  // namespace blau::simulated
