#pragma once

// All that a program needs to serve its own sequence. pulses_main.cpp shows it in use.

#include "engine_service.hpp"
#include "server_program.hpp"

namespace blau::offload {

struct ServedSequence {
  Sequence sequence;
  Conditions conditions;
  std::vector<ServedTable> tables;
  uint32_t events_per_batch = 1;
};

void serve_sequence(const ServedSequence& served, const ServerCommand& command);

/// Compares clients that send the events, so many in a request, with `measure_events_per_second`.
void benchmark_sequence(const ServedSequence& served, const ServerCommand& command, std::span<const EventWords> events,
                        size_t events_per_request);

}  // namespace blau::offload
