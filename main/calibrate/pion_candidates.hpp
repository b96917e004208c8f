#pragma once

// The one pass over the events. The engine finds the photons, and those pairs that may be a pi0 stay in memory.

#include <deque>

#include "device/event/units.hpp"
#include "main/calibrate/photon_energy.hpp"
#include "main/run/run_input.hpp"

namespace blau {

inline constexpr double pi0_mass = 134.977 * MeV;

struct PionCandidate {
  std::array<uint16_t, 2> seeds;
  std::array<EnergyParts, 2> energies;
  /// The distance between the photons' directions, as vectors of length 1.
  float chord;
  /// From 0 to 1. It is lower the likelier that the pair is chance.
  float weight;
  /// The lower of the photons' transverse energies, as the trigger has them.
  float softer_et;
};

struct PionSample {
  uint64_t events = 0;
  /// In input order, so that no sum over them depends on the hardware.
  std::deque<PionCandidate> candidates;
};

/// The default trigger, as far as its photons, with a lower threshold for them.
Sequence calibration_sequence();

/// Reads the input to its end. Throws Error if the observer stops it.
PionSample find_pions(const RunRequest& request, const Sequence& sequence, RunInput& input, Observer& observer);

}  // namespace blau
