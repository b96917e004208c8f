#pragma once

#include <functional>
#include <span>

#include "host/conditions/make_conditions.hpp"
#include "host/event/raw_event.hpp"
#include "stream/backend.hpp"

namespace blau::test {

/// Whether the environment has BLAU_TEST_BACKEND=cuda.
bool is_testing_gpu();
/// The GPU's if so, and otherwise the CPU's.
std::unique_ptr<Backend> test_backend();

std::vector<RawEvent> read_events(const std::filesystem::path& file);

/// Events 1 to `count` of the simulation.
std::vector<RawEvent> simulate_events(const Geometry& geometry, uint32_t count, const std::string& sample = "minbias");

/// Called in order for each event: `event` indexes the results, and `position` the input.
using EventVisitor = std::function<void(const Results& results, uint32_t event, size_t position)>;

/// How often each fault and counter was raised.
using Totals = std::map<std::string, uint64_t>;

/// Runs a sequence and keeps every table.
Totals run_sequence(const Sequence& sequence, const Conditions& conditions, std::span<const RawEvent> events,
                    const EventVisitor& visit, uint32_t events_per_batch = 5,
                    std::unique_ptr<Backend> backend = test_backend());

inline Totals run_sequence(const Sequence& sequence, const std::shared_ptr<const Geometry>& geometry,
                           std::span<const RawEvent> events, const EventVisitor& visit, uint32_t events_per_batch = 5) {
  return run_sequence(sequence, make_conditions(geometry, sequence), events, visit, events_per_batch);
}

}  // namespace blau::test
