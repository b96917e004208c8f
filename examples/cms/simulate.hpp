#pragma once

#include "pulse_table.hpp"

namespace blau::cms {

struct SimulationSettings {
  uint64_t rows = max_crystals;
  uint64_t seed = 1;
  bool is_upgrade = false;
};

/// Digitised pulses with the default constants, from crystals that are spread evenly over the calorimeter.
PulseTable simulate_pulses(const SimulationSettings& settings);

/// The same as CSV, with the truth.
void print_simulated_pulses(const SimulationSettings& settings);

}  // namespace blau::cms
