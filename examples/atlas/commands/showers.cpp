#include "commands/showers.hpp"

namespace blau::inline atlas {
namespace {

/// Of the particle's energy, in each layer. Hadrons leave much of theirs unseen.
using Shares = std::array<double, 7>;
constexpr Shares electromagnetic_shares{0.03, 0.27, 0.66, 0.04, 0, 0, 0};
constexpr Shares hadronic_shares{0.02, 0.08, 0.20, 0.05, 0.04, 0.01, 0};

void add_shower(const TrueParticle& particle, Dice& dice, std::vector<float>& deposits) {
  const double sine = particle.curvature() * calorimeter_radius / 2;
  if (std::abs(sine) >= 1) return;
  const double eta = std::asinh(std::sinh(particle.eta) + particle.z / calorimeter_radius);
  const double phi = particle.phi + std::asin(sine);
  const Shares& shares = particle.is_hadron ? hadronic_shares : electromagnetic_shares;
  const double width = particle.is_hadron ? 0.02 : 0.012;
  constexpr double spot = 20 * MeV;
  for (uint32_t layer = 0; layer < shares.size(); ++layer) {
    const double mean_spots = shares[layer] * particle.pt * std::cosh(particle.eta) / spot;
    for (double spots = dice.exponential(1); spots < mean_spots; spots += dice.exponential(1)) {
      const double spot_eta = eta + dice.gaussian(width), spot_phi = phi + dice.gaussian(width);
      if (const auto cell = barrel_cell_at(layer, spot_eta, spot_phi)) deposits[*cell] += spot;
    }
  }
}

}  // namespace

CalorimeterResponse simulate_calorimeter(const std::vector<TrueParticle>& particles,
                                         const std::vector<CellShape>& cells, Dice& dice) {
  CalorimeterResponse response{.deposits = std::vector<float>(cells.size())};
  for (const TrueParticle& particle : particles) add_shower(particle, dice, response.deposits);
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    response.energies.push_back(response.deposits[cell] + dice.gaussian(cells[cell].noise));
  }
  return response;
}

TrueParticle simulate_electron(Dice& dice) {
  return {.charge = dice.below(2) == 0 ? 1.0 : -1.0,
          .pt = dice.between(15 * GeV, 50 * GeV),
          .eta = dice.between(-1.2, 1.2),
          .phi = dice.between(-pi, pi),
          .z = dice.gaussian(luminous_length),
          .is_hadron = false};
}

}  // namespace blau::inline atlas
