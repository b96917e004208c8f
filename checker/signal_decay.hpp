#pragma once

#include "checker/reconstruction.hpp"
#include "host/event/truth.hpp"

namespace blau {

/// What the truth says of the decay that an event was simulated for.
struct SignalDecay {
  /// Of the particle that decays, in MeV.
  float pt = 0;
  /// All its charged daughters are long, or downstream if they come from a Ks or a Lambda.
  bool is_reconstructible = true;
  bool has_photons = false;
};

/// Nothing if the truth flags no particle as signal.
std::optional<SignalDecay> find_signal(const Truth& truth);

/// For each candidate, whether all its tracks and photons are the signal's.
std::vector<bool> are_signal(const std::vector<const Reconstruction::Candidate*>& candidates, const Truth& truth);

}  // namespace blau
