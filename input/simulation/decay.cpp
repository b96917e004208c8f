#include "input/simulation/decay.hpp"

#include <algorithm>

#include "device/event/units.hpp"
#include "input/simulation/species.hpp"

namespace blau::simulated {
namespace {

/// The momentum of either daughter of a two-body decay, in the mother's frame.
double breakup_momentum(double mother, double first, double second) {
  const double product = (square(mother) - square(first + second)) * (square(mother) - square(first - second));
  return sqrt(max(product, 0.)) / (2 * mother);
}

Vector isotropic(Random& random) {
  const double cosine = random.uniform(-1, 1);
  const double sine = sqrt(1 - square(cosine));
  const SineAndCosine azimuth = random.azimuth();
  return {sine * azimuth.cosine, sine * azimuth.sine, cosine};
}

/// Takes a particle from the rest frame of `frame` to where `frame` has its momentum.
void boost(Particle& particle, const Particle& frame) {
  const double along = dot(frame.momentum, particle.momentum) / (energy(frame) + frame.mass);
  particle.momentum = particle.momentum + ((along + energy(particle)) / frame.mass) * frame.momentum;
}

/// Entry k is the invariant mass of daughters 0 to k, drawn by the method of Raubold and Lynch.
std::vector<double> draw_partial_masses(double mother, const std::vector<Particle>& daughters, Random& random) {
  std::vector<double> thresholds;
  double sum = 0;
  for (const Particle& daughter : daughters) thresholds.push_back(sum += daughter.mass);
  const double released = mother - sum;
  std::vector<double> masses(daughters.size());
  while (true) {
    for (double& mass : masses) mass = random.uniform(0, released);
    masses.front() = 0;
    masses.back() = released;
    std::sort(masses.begin(), masses.end());
    for (size_t k = 0; k < masses.size(); ++k) masses[k] += thresholds[k];
    double weight = 1;
    for (size_t k = 1; k < masses.size(); ++k) {
      weight *= breakup_momentum(masses[k], masses[k - 1], daughters[k].mass) /
                breakup_momentum(thresholds[k] + released, thresholds[k - 1], daughters[k].mass);
    }
    if (random.chance(weight)) return masses;
  }
}

}  // namespace

Particle make_particle(int32_t pdg_code, const Vector& momentum) {
  return {.pdg_code = pdg_code, .mass = species(pdg_code).mass, .momentum = momentum};
}

std::vector<Particle> decay_to(const Particle& mother, const std::vector<int32_t>& daughters, Random& random) {
  std::vector<Particle> products;
  products.reserve(daughters.size());
  for (const int32_t code : daughters) {
    products.push_back(make_particle(mother.pdg_code > 0 ? code : antiparticle(code), {}));
  }
  const std::vector<double> masses = draw_partial_masses(mother.mass, products, random);
  // Split off one daughter at a time, from the last.
  Particle rest = mother;
  for (size_t k = products.size() - 1; k > 0; --k) {
    products[k].momentum = breakup_momentum(masses[k], masses[k - 1], products[k].mass) * isotropic(random);
    Particle others{.mass = masses[k - 1], .momentum = -1 * products[k].momentum};
    boost(products[k], rest);
    boost(others, rest);
    rest = others;
  }
  products.front().momentum = rest.momentum;
  return products;
}

std::vector<Particle> decay(const Particle& mother, Random& random) {
  const std::vector<DecayMode>& modes = species(mother.pdg_code).modes;
  double left = random.uniform();
  for (const DecayMode& mode : modes) {
    left -= mode.share;
    if (left < 0) return decay_to(mother, mode.daughters, random);
  }
  return decay_to(mother, modes.back().daughters, random);
}

void decay_short_lived(std::vector<Particle>& particles, Random& random) {
  for (size_t index = 0; index < particles.size(); ++index) {
    const Particle mother = particles[index];
    if (mother.decayed || species(mother.pdg_code).decay_length > 0) continue;
    particles[index].decayed = true;
    for (Particle daughter : decay(mother, random)) {
      daughter.origin = mother.origin;
      daughter.mother = static_cast<int32_t>(index);
      daughter.signal = mother.signal;
      particles.push_back(daughter);
    }
  }
}

}  // namespace blau::simulated
