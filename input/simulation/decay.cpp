#include "input/simulation/decay.hpp"

#include <algorithm>

#include "device/event/units.hpp"
#include "input/simulation/species.hpp"

namespace blau::simulated {
namespace {

constexpr double speed_of_light = 0.299792458;  // mm/ps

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

Particle make_particle(int32_t pdg_code, const Vector& momentum, Random& random) {
  const Species& kind = species(pdg_code);
  Particle particle{.pdg_code = pdg_code, .mass = kind.mass, .momentum = momentum};
  if (kind.width > 0) {
    // A Breit-Wigner shape, cut off at three widths so that every listed decay stays open.
    constexpr double arctangent_of_six = 1.4056;
    const SineAndCosine angle = sin_cos(static_cast<float>(random.uniform(-arctangent_of_six, arctangent_of_six)));
    particle.mass += kind.width / 2 * angle.sine / angle.cosine;
  }
  return particle;
}

std::vector<Particle> decay_to(const Particle& mother, const std::vector<int32_t>& daughters, Random& random) {
  std::vector<Particle> products;
  products.reserve(daughters.size());
  for (const int32_t code : daughters) {
    products.push_back(make_particle(mother.pdg_code > 0 ? code : antiparticle(code), {}, random));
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

void append_decay(std::vector<Particle>& particles, size_t mother, std::vector<Particle> daughters, Random& random) {
  Particle& parent = particles[mother];
  const double proper_length = species(parent.pdg_code).decay_length * random.exponential();
  parent.decayed = true;
  parent.lifetime = proper_length / speed_of_light;
  for (Particle& daughter : daughters) {
    daughter.origin = parent.origin + (proper_length / parent.mass) * parent.momentum;
    daughter.mother = static_cast<int32_t>(mother);
    daughter.signal = parent.signal;
  }
  particles.insert(particles.end(), daughters.begin(), daughters.end());
}

void decay_short_lived(std::vector<Particle>& particles, size_t first, Random& random) {
  for (size_t index = first; index < particles.size(); ++index) {
    if (particles[index].decayed || species(particles[index].pdg_code).decay_length > 1 * mm) continue;
    append_decay(particles, index, decay(particles[index], random), random);
  }
}

}  // namespace blau::simulated
