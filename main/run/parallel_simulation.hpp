#pragma once

#include <functional>

#include "input/share.hpp"
#include "input/simulation/hepmc.hpp"
#include "input/simulation/simulation.hpp"
#include "main/run/observer.hpp"

namespace blau {

/// Simulates the events numbered 1 to settings().events, or a share of them, and hands them on in order.
/// It stops early, and returns false, if the observer says so. With a HepMC file, each event also takes the next
/// collision of that, and the events end with it.
bool simulate_on_all_cores(const Simulation& simulation, Observer& observer, const std::function<void(RawEvent)>& take,
                           simulated::HepMcReader* hepmc = nullptr, Share share = {});

}  // namespace blau
