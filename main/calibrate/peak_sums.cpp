#include "main/calibrate/peak_sums.hpp"

namespace blau {

TrialPion::TrialPion(const EcalGeometry& geometry, const PionCandidate& candidate, std::span<const double> factors) {
  std::array<double, 2> energies{};
  for (size_t photon = 0; photon < 2; ++photon) {
    const uint32_t seed = candidate.seeds[photon];
    const EnergyParts& parts = candidate.energies[photon];
    const double in_seed = factors[seed] * parts[0];
    double energy = in_seed;
    for (uint32_t place = 0; place < EcalGeometry::max_neighbours; ++place) {
      const uint32_t cell = geometry.neighbours[seed][place];
      if (cell != EcalGeometry::none) energy += factors[cell] * parts[place + 1];
    }
    // Neighbours may be negative.
    energies[photon] = max<double>(energy, 1 * MeV);
    seed_shares[photon] = in_seed / energies[photon];
  }
  mass = candidate.chord * sqrt(energies[0] * energies[1]);
}

PeakSums PeakSums::of(double mass, double weight) {
  // Of the narrow Gaussian, as a share of the mass. It is about the peak's own.
  constexpr double width = 0.08;
  const double offset = log(static_cast<float>(mass / pi0_mass)) / width, squared = square(offset);
  const double bell = exp(static_cast<float>(-squared / 8)), narrow = square(square(bell)), wide = bell / 8;
  const double pull = weight * offset * (narrow - wide);
  return {pull, square(pull), weight * ((1 - squared) * narrow - (1 - squared / 4) * wide) / width};
}

}  // namespace blau
