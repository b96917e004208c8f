#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/event/raw_event.hpp"

namespace blau {

struct Geometry;

struct SimulationSettings {
  /// One of simulation_samples().
  std::string sample = "minbias";
  /// How many events a SimulatedEvents gives.
  uint64_t events = 1000;
  uint64_t seed = 1;
  /// The Poisson mean of the minimum-bias collisions in a crossing, from 0 to 100. A signal collision comes on top.
  double pileup = 7.6;
};

struct SimulationSample {
  std::string name;
  std::string description;
};

std::vector<SimulationSample> simulation_samples();

/// Makes bunch crossings as raw banks with truth. Copies share the detector, so they are cheap.
class Simulation {
public:
  /// Keeps its own copy of the geometry. Throws Error for an unknown sample or an impossible pile-up.
  Simulation(const Geometry& geometry, const SimulationSettings& settings);

  /// Depends only on the geometry, the settings and the event number. Any number of threads may call it at once.
  RawEvent simulate(uint64_t event_number) const;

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

/// The hash of the geometry that Blau simulated the event on, or nothing if the event is not from Blau's simulation.
/// Throws Error if the bank that holds it is damaged or of a later version.
std::optional<uint64_t> simulated_geometry_hash(const RawEvent& event);

}  // namespace blau
