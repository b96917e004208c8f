#include "input/simulation/simulation.hpp"

#include "host/conditions/geometry.hpp"
#include "host/event/odin_bank.hpp"
#include "host/event/sources.hpp"
#include "input/simulation/detector.hpp"
#include "input/simulation/library.hpp"
#include "input/simulation/mixer.hpp"

namespace blau {
namespace {

using namespace simulated;

/// Events follow one another in the filled bunches of an orbit, from the start of 2025 on.
Odin make_odin(const SimulationSettings& settings, uint64_t event_number, CrossingType crossing_type, Random& random) {
  constexpr uint64_t filled_bunches = 2668, all_bunches = 3564, bunches_per_microsecond = 40;
  constexpr uint64_t start_time = 1'735'689'600'000'000;
  constexpr double flagged_share = 0.001;
  // Events count from 1. A group of them is never split between orbits.
  const uint64_t group = settings.events_in_group(), used_bunches = filled_bunches / group * group;
  const uint64_t crossing = event_number + group - 1;
  const uint64_t orbit = crossing / used_bunches, bunch = crossing % used_bunches;
  Odin odin{.event = event_number,
            .time = start_time + (orbit * all_bunches + bunch) / bunches_per_microsecond,
            .run = static_cast<uint32_t>(settings.seed),
            .orbit = static_cast<uint32_t>(orbit),
            .bunch = static_cast<uint32_t>(bunch),
            .event_type = physics_event,
            .crossing_type = crossing_type};
  if (crossing_type == beam_1_only) odin.event_type |= beam_1_gas_event;
  if (crossing_type == beam_2_only) odin.event_type |= beam_2_gas_event;
  if (random.chance(flagged_share)) odin.event_type |= luminosity_event;
  if (random.chance(flagged_share)) odin.event_type |= no_bias_event;
  if (settings.tae_half_window > 0) {
    odin.tae_window = settings.tae_half_window;
    odin.tae_first = crossing % group == 0 ? 1 : 0;
    odin.tae_central = crossing % group == settings.tae_half_window ? 1 : 0;
  }
  return odin;
}

/// It has its own random numbers, so that the banks that are left are those of the event without errors.
void lose_banks(RawEvent& event, const SimulationSettings& settings, uint64_t event_number) {
  constexpr uint64_t error_stream = 0x6572726F72730000;
  Random random(settings.seed ^ error_stream, event_number);
  for (RawBank& bank : event.banks) {
    const bool is_from_detector =
        bank.type != BankType::odin && bank.type != BankType::simulation && !is_truth(bank.type);
    if (!is_from_detector || !random.chance(settings.error_chance)) continue;
    bank.type = BankType{readout_errors[random.below(readout_errors.size())]};
    // What arrives may look like the start of the data, and must not be taken for it.
    bank.payload = bank.payload.first(random.below(bank.payload.size() + 1));
  }
}

BankVersions checked_versions(const Geometry& geometry, const SimulationSettings& settings) {
  const BankVersions versions = settings.versions.value_or(BankVersions::of(geometry));
  versions.check(geometry);
  if (!(settings.error_chance >= 0 && settings.error_chance <= 1)) {
    throw Error("A bank cannot be lost with a chance of {}. Give one from 0 to 1.", settings.error_chance);
  }
  const uint64_t widest = versions.odin == 6 ? 7 : 63;
  if (settings.tae_half_window > widest) {
    throw Error("ODIN cannot mark a TAE group with {} crossings on each side. Give at most {}.",
                settings.tae_half_window, widest);
  }
  return versions;
}

}  // namespace

struct Simulation::Setup {
  Setup(const Geometry& given, const SimulationSettings& chosen)
      : settings(chosen), versions(checked_versions(given, chosen)), mixer(chosen, given.beam_line), geometry(given) {}

  SimulationSettings settings;
  BankVersions versions;
  Mixer mixer;
  Geometry geometry;
  Detector detector{geometry, versions, DeadParts(settings.dead_parts, geometry.scifi), mixer.pileup(),
                    [this](Random& random) { return mixer.any_minimum_bias(random); }};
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
  const Odin odin = make_odin(setup.settings, event_number, collisions.crossing_type, random);
  event.add(BankType::odin, setup.versions.odin, 0, encode_odin(setup.versions.odin, odin));

  setup.detector.record(std::move(collisions.particles), collisions.points, random, event);
  // Among IDs of Run 3, a second bank with 0 in the top bits would pass for ODIN's.
  const uint16_t own_source = setup.versions.velo_clusters == 4 ? source_id(System::test_detector, 0) : 0;
  add_simulation_bank(event, own_source, geometry.hash, collisions.ids);
  RawEvent made = event.finish();
  if (setup.settings.error_chance > 0) lose_banks(made, setup.settings, event_number);
  return made;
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
