#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/event/raw_event.hpp"
#include "input/simulation/collision.hpp"
#include "input/simulation/formats.hpp"
#include "input/simulation/simulation_bank.hpp"

namespace blau {

struct Geometry;

struct SimulationSettings {
  static constexpr double usual_pileup = 7.6;

  /// One of simulation_samples(), or of the given collisions.
  std::string sample = "minbias";
  /// How many events a SimulatedEvents gives.
  uint64_t events = 1000;
  uint64_t seed = 1;
  /// The Poisson mean of the minimum-bias collisions in a crossing, from 0 to 100. A signal collision comes on top.
  /// Without a value it is the usual one, or 0 in a sample where no two protons collide.
  std::optional<double> pileup;
  /// Files of collisions, or folders of them. Each sample in them replaces the built-in one of its name.
  std::vector<std::filesystem::path> collisions;
  /// Without a value, the usual ones for the geometry.
  std::optional<BankVersions> versions;
  /// The chance that a read-out board sends an error bank in place of its data. The truth keeps the hits that are lost.
  double error_chance = 0;
  /// The parts that send no hits, such as "ut-layer:2". The truth keeps those hits too.
  std::vector<std::string> dead_parts;
  /// If not 0, the events form time-alignment (TAE) groups, with this many crossings on each side of the central one.
  uint64_t tae_half_window = 0;

  uint64_t events_in_group() const { return 2 * tae_half_window + 1; }
};

struct SimulationSample {
  std::string name;
  std::string description;
};

std::vector<SimulationSample> simulation_samples();

/// Makes bunch crossings as raw banks with truth. Copies share the detector, so they are cheap.
class Simulation {
public:
  /// Keeps its own copy of the geometry. Throws Error for an unknown sample, an impossible setting or a bad file.
  Simulation(const Geometry& geometry, const SimulationSettings& settings);

  /// Depends only on the geometry, the settings and the event number. Any number of threads may call it at once.
  /// A `given` collision comes on top of the others.
  RawEvent simulate(uint64_t event_number, const std::optional<simulated::Collision>& given = {}) const;

  const SimulationSettings& settings() const;

private:
  struct Setup;
  std::shared_ptr<const Setup> setup_;
};

/// The events of a simulation, numbered from 1 to settings().events.
class SimulatedEvents : public EventSource {
public:
  explicit SimulatedEvents(Simulation simulation) : simulation_(std::move(simulation)) {}

  std::optional<RawEvent> next() override;
  std::optional<double> progress() const override;
  std::vector<std::string> damage() const override { return {}; }

private:
  Simulation simulation_;
  uint64_t made_ = 0;
};

}  // namespace blau
