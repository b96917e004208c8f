#include "input/simulation/simulation.hpp"

#include "device/event/units.hpp"
#include "host/conditions/geometry.hpp"
#include "host/event/bytes.hpp"
#include "host/event/odin_bank.hpp"
#include "input/simulation/detector.hpp"
#include "input/simulation/generator.hpp"

namespace blau {
namespace {

using namespace simulated;

constexpr double highest_pileup = 100;
/// Standard deviations of the luminous region.
constexpr double beam_width = 30 * um, beam_length = 60 * mm;
/// The simulation bank of this version is the geometry's hash, as a u64.
constexpr uint8_t simulation_bank_version = 1;

const Sample& find_sample(const std::string& name) {
  std::vector<std::string> names;
  for (const Sample& sample : samples()) {
    if (sample.name == name) return sample;
    names.emplace_back(sample.name);
  }
  throw Error("The simulation has no sample '{}'. {}", name, suggest(name, names));
}

/// The collisions of one crossing, in the detector's frame.
struct PiledUp {
  std::vector<Particle> particles;
  std::vector<Vector> points;

  void add(const Collision& collision, const BeamLine& beam, Random& random) {
    const Random::Pair across = random.two_normals();
    const Vector point{beam.x + beam_width * across.first, beam.y + beam_width * across.second,
                       beam_length * random.normal()};
    const auto first = static_cast<int32_t>(particles.size());
    for (Particle particle : collision) {
      particle.origin = particle.origin + point;
      if (particle.mother != Particle::no_mother) particle.mother += first;
      particles.push_back(particle);
    }
    points.push_back(point);
  }
};

/// Events follow one another in the filled bunches of an orbit, from the start of 2025 on.
Odin make_odin(uint64_t seed, uint64_t event_number, Random& random) {
  constexpr uint64_t filled_bunches = 2668, all_bunches = 3564, bunches_per_microsecond = 40;
  constexpr uint64_t start_time = 1'735'689'600'000'000;
  constexpr double flagged_share = 0.001;
  const uint64_t orbit = event_number / filled_bunches, bunch = event_number % filled_bunches;
  Odin odin{.event = event_number,
            .time = start_time + (orbit * all_bunches + bunch) / bunches_per_microsecond,
            .run = static_cast<uint32_t>(seed),
            .orbit = static_cast<uint32_t>(orbit),
            .bunch = static_cast<uint32_t>(bunch),
            .event_type = physics_event,
            .crossing_type = both_beams};
  if (random.chance(flagged_share)) odin.event_type |= luminosity_event;
  if (random.chance(flagged_share)) odin.event_type |= no_bias_event;
  return odin;
}

}  // namespace

struct Simulation::Setup {
  Setup(const Geometry& given, const SimulationSettings& chosen)
      : settings(chosen), sample(find_sample(chosen.sample)), geometry(given) {}

  SimulationSettings settings;
  const Sample& sample;
  Geometry geometry;
  Detector detector{geometry, settings.pileup, generate_minimum_bias};
};

std::vector<SimulationSample> simulation_samples() {
  std::vector<SimulationSample> list;
  for (const Sample& sample : samples()) list.push_back({std::string(sample.name), std::string(sample.description)});
  return list;
}

Simulation::Simulation(const Geometry& geometry, const SimulationSettings& settings) {
  if (!(settings.pileup >= 0 && settings.pileup <= highest_pileup)) {
    throw Error("A pile-up of {} is impossible. Give the mean number of collisions in a crossing, from 0 to {}.",
                settings.pileup, highest_pileup);
  }
  setup_ = std::make_shared<const Setup>(geometry, settings);
}

const SimulationSettings& Simulation::settings() const { return setup_->settings; }

RawEvent Simulation::simulate(uint64_t event_number) const {
  const Setup& setup = *setup_;
  const Geometry& geometry = setup.geometry;
  Random random(setup.settings.seed, event_number);
  EventBuilder event;
  event.add(BankType::odin, 7, 0, encode_odin(7, make_odin(setup.settings.seed, event_number, random)));

  PiledUp collisions;
  if (!setup.sample.signal.daughters.empty()) {
    collisions.add(generate_signal(setup.sample, random), geometry.beam_line, random);
  }
  for (uint32_t left = random.poisson(setup.settings.pileup); left > 0; --left) {
    collisions.add(generate_minimum_bias(random), geometry.beam_line, random);
  }
  setup.detector.record(std::move(collisions.particles), collisions.points, random, event);
  event.add(BankType::simulation, simulation_bank_version, 0, std::as_bytes(std::span(&geometry.hash, 1)));
  return event.finish();
}

std::optional<RawEvent> SimulatedEvents::next() {
  if (made_ == simulation_.settings().events) return std::nullopt;
  return simulation_.simulate(++made_);
}

std::optional<double> SimulatedEvents::progress() const {
  const uint64_t events = simulation_.settings().events;
  return events == 0 ? 1 : static_cast<double>(made_) / static_cast<double>(events);
}

std::optional<uint64_t> simulated_geometry_hash(const RawEvent& event) {
  for (const RawBank& bank : event.banks) {
    if (bank.type != BankType::simulation) continue;
    if (bank.version != simulation_bank_version || bank.payload.size() != sizeof(uint64_t)) {
      throw Error(
          "The bank that names an event's geometry has version {} and {} bytes, where version {} and {} bytes are "
          "known. Simulate the events again with this version of Blau.",
          bank.version, bank.payload.size(), simulation_bank_version, sizeof(uint64_t));
    }
    return load<uint64_t>(bank.payload, 0);
  }
  return std::nullopt;
}

}  // namespace blau
