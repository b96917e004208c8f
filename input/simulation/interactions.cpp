#include "input/simulation/interactions.hpp"

#include "device/event/units.hpp"
#include "input/simulation/decay.hpp"
#include "input/simulation/species.hpp"

namespace blau::simulated {
namespace {

/// The materials' radiation lengths are those that scattering shows. These factors fit radiation and conversion to
/// them.
constexpr double radiation_factor = 0.8, conversion_factor = 1.1;
constexpr double loss_per_radiation_length = 45 * MeV;
/// Elastic collisions with a nucleus for each inelastic one, and their momentum transfer in each projection.
constexpr double elastic_ratio = 0.25, elastic_kick = 70 * MeV;
constexpr double softest_photon = 30 * MeV, softest_knock_on = 2 * MeV;

void emit(const Flight& flight, Particle particle, std::vector<Particle>& particles) {
  particle.origin = flight.position;
  particle.mother = static_cast<int32_t>(flight.particle);
  particles.push_back(particle);
}

/// Emits a particle with momentum `along` the flight, and `across` it at any azimuth.
void emit(const Flight& flight, int32_t pdg_code, double along, double across, std::vector<Particle>& particles,
          Random& random) {
  const SineAndCosine azimuth = random.azimuth();
  const Vector momentum = around(flight.direction, along, across * azimuth.cosine, across * azimuth.sine);
  emit(flight, make_particle(pdg_code, momentum), particles);
}

bool converts(const Flight& photon, double radiation_lengths, std::vector<Particle>& particles, Random& random) {
  const double turn_on = photon.momentum / (photon.momentum + 15 * MeV);
  if (!random.chance(7. / 9 * conversion_factor * radiation_lengths * turn_on)) return false;
  const double share = random.uniform(0.01, 0.99);
  emit(photon, pdg::electron, share * photon.momentum, 0.7 * MeV * random.exponential(), particles, random);
  emit(photon, -pdg::electron, (1 - share) * photon.momentum, 0.7 * MeV * random.exponential(), particles, random);
  return true;
}

/// Bremsstrahlung, photon by photon, with the spectrum of Bethe and Heitler.
void radiate(Flight& electron, double radiation_lengths, std::vector<Particle>& particles, Random& random) {
  constexpr float log_range = 6;  // Down to 0.25% of the energy.
  for (uint32_t left = random.poisson(4. / 3 * radiation_factor * radiation_lengths * log_range); left > 0; --left) {
    const double share = exp(-log_range * random.uniform());
    if (!random.chance(1 - share + 0.75 * square(share))) continue;
    const double energy = share * electron.momentum;
    if (energy > softest_photon) emit(electron, pdg::photon, energy, 0, particles, random);
    electron.momentum -= energy;
  }
}

void knock_on(const Flight& flight, std::vector<Particle>& particles, Random& random) {
  // The spectrum falls as 1 / energy^2, and the angle is that of a collision with an electron at rest.
  const double twice_mass = 2 * species(pdg::electron).mass;
  const double energy = softest_knock_on / random.uniform();
  const double most = min(twice_mass * square(flight.momentum / flight.mass), flight.momentum / 2);
  if (energy < most) emit(flight, pdg::electron, energy, sqrt(twice_mass * energy), particles, random);
}

int32_t draw_shower_species(Random& random) {
  const double draw = random.uniform();
  if (draw < 0.27) return pdg::pi_zero;
  if (draw < 0.30) return pdg::k_short;
  return random.sign() * (draw < 0.31 ? pdg::lambda : draw < 0.35 ? pdg::kaon : pdg::pion);
}

/// An inelastic collision with a nucleus: mesons that share the energy unevenly, and slow protons.
void shower(const Flight& hadron, std::vector<Particle>& particles, Random& random) {
  const double kinetic = hadron.energy() - hadron.mass;
  std::vector<double> shares(random.poisson(2.1 * log(static_cast<float>(1 + kinetic / (0.6 * GeV)))));
  double sum = 0.2;
  for (double& share : shares) sum += share = square(random.exponential());
  for (const double share : shares) {
    const int32_t code = draw_shower_species(random);
    const double across = min(175 * MeV * random.gamma(2), kinetic / 2);
    emit(hadron, code, kinetic * share / sum, across, particles, random);
  }
  for (uint32_t left = random.poisson(1.6 * kinetic / (kinetic + 0.3 * GeV)); left > 0; --left) {
    const double along = 250 * MeV * (random.gamma(3) - 1);
    emit(hadron, pdg::proton, along, 190 * MeV * random.gamma(2), particles, random);
  }
}

/// By a Gaussian angle of this width in each projection.
void deflect(Flight& flight, double width, Random& random) {
  const Random::Pair angles = random.quick_normals();
  const double first = width * angles.first, second = width * angles.second;
  flight.direction = (1 / sqrt(1 + square(first) + square(second))) * around(flight.direction, 1, first, second);
}

}  // namespace

void scatter(Flight& flight, double radiation_lengths, Random& random) {
  constexpr double core_width = 0.97, tail_chance = 0.04, tail_start = 1.8;
  const double draw = random.uniform();
  const double scale = draw < tail_chance ? tail_start / sqrt(max(draw / tail_chance, 0.003)) : core_width;
  const double width = scale * 13.6 * MeV * flight.energy() / square(flight.momentum) * sqrt(radiation_lengths);
  deflect(flight, width, random);
}

bool lose_energy(Flight& flight, double loss) {
  const double energy = flight.energy() - loss;
  if (energy < flight.mass + 0.5 * MeV) return false;
  flight.momentum = sqrt(square(energy) - square(flight.mass));
  return true;
}

bool pass_through(Flight& flight, const Material& material, std::vector<Particle>& particles, Random& random) {
  if (flight.pdg_code == pdg::photon) return !converts(flight, material.radiation_lengths, particles, random);
  if (is_hadron(flight.pdg_code) && random.chance((1 + elastic_ratio) * material.interaction_lengths)) {
    if (random.chance(1 / (1 + elastic_ratio))) {
      shower(flight, particles, random);
      return false;
    }
    deflect(flight, elastic_kick / flight.momentum, random);
  }
  if (flight.charge == 0) return true;
  if (random.chance(material.knock_ons)) knock_on(flight, particles, random);
  if (abs(flight.pdg_code) == pdg::electron) radiate(flight, material.radiation_lengths, particles, random);
  // Ionisation rises as 1 / beta^2, and has a long tail.
  const double slowness = 1 + square(flight.mass / flight.momentum);
  const double straggling = 0.7 + 0.3 * random.quick_exponential();
  if (!lose_energy(flight, loss_per_radiation_length * material.radiation_lengths * slowness * straggling))
    return false;
  scatter(flight, material.radiation_lengths, random);
  return true;
}

void decay_in_flight(const Flight& flight, std::vector<Particle>& particles, Random& random) {
  const Particle mother{
      .pdg_code = flight.pdg_code, .mass = flight.mass, .momentum = flight.momentum * flight.direction};
  for (Particle daughter : decay(mother, random)) {
    // A signal's Ks or Lambda is seen only by its daughters.
    daughter.signal = flight.charge == 0 && particles[flight.particle].signal;
    emit(flight, daughter, particles);
  }
}

}  // namespace blau::simulated
