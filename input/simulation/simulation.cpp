#include "input/simulation/simulation.hpp"

#include "host/conditions/geometry.hpp"
#include "host/event/odin_bank.hpp"
#include "input/simulation/detector.hpp"
#include "input/simulation/library.hpp"
#include "input/simulation/mixer.hpp"

namespace blau {
namespace {

using namespace simulated;

/// Events follow one another in the filled bunches of an orbit, from the start of 2025 on.
Odin make_odin(uint64_t seed, uint64_t event_number, CrossingType crossing_type, Random& random) {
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
            .crossing_type = crossing_type};
  if (crossing_type == beam_1_only) odin.event_type |= beam_1_gas_event;
  if (crossing_type == beam_2_only) odin.event_type |= beam_2_gas_event;
  if (random.chance(flagged_share)) odin.event_type |= luminosity_event;
  if (random.chance(flagged_share)) odin.event_type |= no_bias_event;
  return odin;
}

}  // namespace

struct Simulation::Setup {
  Setup(const Geometry& given, const SimulationSettings& chosen)
      : settings(chosen), mixer(chosen, given.beam_line), geometry(given) {}

  SimulationSettings settings;
  Mixer mixer;
  Geometry geometry;
  Detector detector{geometry, mixer.pileup(), [this](Random& random) { return mixer.any_minimum_bias(random); }};
};

std::vector<SimulationSample> simulation_samples() {
  std::vector<SimulationSample> list;
  for (const Sample& sample : Library().samples()) list.push_back({sample.name, sample.description});
  return list;
}

Simulation::Simulation(const Geometry& geometry, const SimulationSettings& settings)
    : setup_(std::make_shared<const Setup>(geometry, settings)) {}

const SimulationSettings& Simulation::settings() const { return setup_->settings; }

RawEvent Simulation::simulate(uint64_t event_number, const std::optional<Collision>& given) const {
  const Setup& setup = *setup_;
  const Geometry& geometry = setup.geometry;
  Random random(setup.settings.seed, event_number);
  PiledUp collisions = setup.mixer.mix(event_number, given, random);
  EventBuilder event;
  const Odin odin = make_odin(setup.settings.seed, event_number, collisions.crossing_type, random);
  event.add(BankType::odin, 7, 0, encode_odin(7, odin));

  setup.detector.record(std::move(collisions.particles), collisions.points, random, event);
  add_simulation_bank(event, geometry.hash, collisions.ids);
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

}  // namespace blau
