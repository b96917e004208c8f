#pragma once

#include "ring_engine.hpp"
#include "ring_trigger.hpp"

namespace blau {

/// Simulated events, which are sent round and round under new numbers.
struct Beam {
  uint32_t events = 2000, rings = 1;
  uint64_t seed = 1;

  std::vector<std::vector<uint32_t>> fragments(const RichTubes& tubes) const;
};

/// A rate of 0 is as fast as the link takes them. Gives the number of events that it sent.
uint64_t send_fragments(std::span<const std::vector<uint32_t>> fragments, Link& link, double events_per_second,
                        double seconds);

/// Prints a table with a row for each size of batch: the throughput from memory, and the latency over loopback.
void print_benchmark(const RingSettings& settings, const Beam& beam, TriggerTimes times, double events_per_second,
                     double seconds);

}  // namespace blau
