#include "input/simulation/mixer.hpp"

#include <algorithm>
#include <numeric>

#include "device/event/units.hpp"
#include "input/simulation/decay.hpp"
#include "input/simulation/library.hpp"

namespace blau::simulated {
namespace {

constexpr const char* minimum_bias = "minbias";
constexpr double highest_pileup = 100;
/// One beam alone is wider than the luminous region by the root of two.
constexpr double beam_width = 1.414 * luminous_width;
/// The gas of the SMOG2 cell is densest in the middle, and thins evenly towards both ends.
constexpr double cell_centre = -437.5 * mm, cell_half_length = 100 * mm;
/// The stretch of residual gas, along a beam's own direction, from which particles may reach the VELO.
constexpr double gas_start = -1000 * mm, gas_end = 300 * mm;

/// These set the streams of random numbers apart that are not an event's own.
constexpr uint64_t pileup_stream = 0x70696C6575700000, order_stream = 0x6F72646572000000;

double checked_pileup(std::optional<double> pileup, const Sample& sample) {
  const bool protons_collide = sample.beams == Beams::proton_proton || sample.beams == Beams::gas_cell;
  if (!pileup) return protons_collide ? SimulationSettings::usual_pileup : 0;
  if (!(*pileup >= 0 && *pileup <= highest_pileup)) {
    throw Error("A pile-up of {} is impossible. Give the mean number of collisions in a crossing, from 0 to {}.",
                *pileup, highest_pileup);
  }
  if (*pileup > 0 && !protons_collide) {
    throw Error("A pile-up of {} is impossible in the sample {}, where no two protons collide. Leave it out.", *pileup,
                sample.name);
  }
  return *pileup;
}

/// Each pass through a set takes it in another order: from a random start, in strides that reach every index once.
size_t shuffled(uint64_t position, size_t size, uint64_t seed) {
  Random random(seed ^ order_stream ^ size, position / size);
  const uint64_t start = random.below(size);
  uint64_t stride = 1 + random.below(size);
  while (std::gcd(stride, size) != 1) ++stride;
  return (start + stride * (position % size)) % size;
}

void rotate(Collision& collision, SineAndCosine angle) {
  const auto turned = [&](const Vector& a) {
    return Vector{angle.cosine * a.x - angle.sine * a.y, angle.sine * a.x + angle.cosine * a.y, a.z};
  };
  for (Particle& particle : collision) {
    particle.momentum = turned(particle.momentum);
    particle.origin = turned(particle.origin);
  }
}

void exchange_beams(Collision& collision) {
  for (Particle& particle : collision) {
    particle.momentum.z = -particle.momentum.z;
    particle.origin.z = -particle.origin.z;
  }
}

void append(std::vector<Particle>& particles, const Collision& collision, const Vector& point) {
  const auto first = static_cast<int32_t>(particles.size());
  for (Particle particle : collision) {
    particle.origin = particle.origin + point;
    if (particle.mother != Particle::no_mother) particle.mother += first;
    particles.push_back(particle);
  }
}

void add(PiledUp& crossing, const Collision& collision, const Vector& point) {
  append(crossing.particles, collision, point);
  crossing.points.push_back(point);
}

bool has_signal(const Collision& collision) {
  return std::any_of(collision.begin(), collision.end(), [](const Particle& particle) { return particle.signal; });
}

}  // namespace

Mixer::Mixer(const SimulationSettings& settings, const BeamLine& beam_line)
    : seed_(settings.seed), beam_line_(beam_line) {
  const Library library(settings.collisions);
  const Sample sample = library.sample(settings.sample);
  beams_ = sample.beams;
  pileup_ = checked_pileup(settings.pileup, sample);
  const auto is_used = [&](const std::string& name) { return name == sample.name || name == minimum_bias; };
  if (const auto& given = library.given(); !given.empty() && std::none_of(given.begin(), given.end(), is_used)) {
    throw Error("The given collisions are of the sample {0}, not {1}. Add --sample {0}.", given.front(), sample.name);
  }
  if (pileup_ > 0) minimum_bias_ = library.unpack(minimum_bias);
  if (sample.name != minimum_bias) own_ = library.unpack(sample.name);
  if (!sample.rest.empty()) rests_ = library.unpack(sample.rest);
}

PiledUp Mixer::mix(uint64_t event_number, const std::optional<Collision>& given, Random& random) const {
  PiledUp crossing;
  if (beams_ == Beams::none) crossing.crossing_type = no_beam;
  if (beams_ == Beams::beam_gas) crossing.crossing_type = random.chance(0.5) ? beam_1_only : beam_2_only;
  if (own_.size() > 0) add_sample(crossing, event_number, random);
  if (given) add(crossing, *given, choose_point(Beams::proton_proton, both_beams, random));

  const uint64_t first = pileup_position(event_number), end = first + pileup_count(event_number);
  for (uint64_t position = first; position < end; ++position) {
    Draw drawn = draw(minimum_bias_, position, random);
    if (random.chance(0.5)) exchange_beams(drawn.collision);
    add(crossing, drawn.collision, choose_point(Beams::proton_proton, both_beams, random));
    crossing.ids.pileup.push_back(drawn.id);
  }
  decay_short_lived(crossing.particles, random);
  return crossing;
}

Collision Mixer::any_minimum_bias(Random& random) const {
  Collision collision = draw(minimum_bias_, random.below(minimum_bias_.size()), random).collision;
  decay_short_lived(collision, random);
  return collision;
}

void Mixer::add_sample(PiledUp& crossing, uint64_t event_number, Random& random) const {
  Draw drawn = draw(own_, event_number - 1, random);
  if (rests_.size() > 0) append(drawn.collision, draw(rests_, event_number - 1, random).collision, {});
  const bool is_symmetric = beams_ == Beams::lead_lead && !has_signal(drawn.collision);
  if (is_symmetric ? random.chance(0.5) : crossing.crossing_type == beam_2_only) exchange_beams(drawn.collision);
  add(crossing, drawn.collision, choose_point(beams_, crossing.crossing_type, random));
  crossing.ids.own = drawn.id;
}

Mixer::Draw Mixer::draw(const CollisionSet& set, uint64_t position, Random& random) const {
  const size_t index = shuffled(position, set.size(), seed_);
  Draw drawn{set.at(index), set.id(index)};
  rotate(drawn.collision, random.azimuth());
  return drawn;
}

uint32_t Mixer::pileup_count(uint64_t event_number) const {
  return Random(seed_ ^ pileup_stream, event_number).poisson(pileup_);
}

/// An event takes up where the one before it left off. So that this needs no count of all earlier events, each round
/// of events starts where it would on average. About one collision in a hundred is then taken twice, or passed over.
uint64_t Mixer::pileup_position(uint64_t event_number) const {
  constexpr uint64_t events_in_round = 256;
  const uint64_t round_start = event_number / events_in_round * events_in_round;
  auto position = static_cast<uint64_t>(static_cast<double>(round_start) * pileup_);
  for (uint64_t earlier = round_start; earlier < event_number; ++earlier) position += pileup_count(earlier);
  return position;
}

Vector Mixer::choose_point(Beams beams, CrossingType crossing_type, Random& random) const {
  double width = beam_width, z = 0;
  if (beams == Beams::gas_cell) {
    z = cell_centre + cell_half_length * random.uniform();
    z -= cell_half_length * random.uniform();
  } else if (beams == Beams::beam_gas) {
    z = (crossing_type == beam_1_only ? 1 : -1) * random.uniform(gas_start, gas_end);
  } else {
    width = luminous_width;
    z = luminous_length * random.normal();
  }
  const Random::Pair across = random.two_normals();
  return {beam_line_.x + width * across.first, beam_line_.y + width * across.second, z};
}

}  // namespace blau::simulated
