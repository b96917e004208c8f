#pragma once

#include <functional>

#include "input/simulation/simulation.hpp"

namespace blau {

/// Simulates the events numbered 1 to settings().events on all cores, with a progress bar, and hands them on in order.
/// It stops early, and returns false, if the user interrupts.
bool simulate_on_all_cores(const Simulation& simulation, const std::function<void(RawEvent)>& take);

}  // namespace blau
