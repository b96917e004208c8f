#pragma once

#include <chrono>

#include "host/run/run_counts.hpp"
#include "host/run/shadow_check.hpp"
#include "main/run/detectors.hpp"

namespace blau {

/// Prints the warnings that a run prints at its end: after a node's first packets, and then once a minute for the
/// events of that minute, since a fault that starts after hours would be lost in the totals.
class HealthWatch {
public:
  /// The events are new ones. The shadow check's counts are its totals.
  void add(const RunCounts& counts, const ShadowCheck* shadow);
  /// Those of events that are about to be added.
  void note(const Absences& absences);
  /// Does not wait for the minute to end.
  void look(const ShadowCheck* shadow);

private:
  using Clock = std::chrono::steady_clock;

  RunCounts counts_;
  Absences absences_;
  uint64_t known_differences_ = 0;
  Clock::time_point next_look_;
};

}  // namespace blau
