#pragma once

// Decays of known mass. A SciFi that is turned about the magnet's middle adds the same amount to every q/p, and tracks
// fit almost as well as before. But masses then depend on which daughter is the faster, and that measures it.

#include <vector>

#include "device/event/candidates.hpp"
#include "device/event/masses.hpp"
#include "device/event/units.hpp"
#include "stream/results.hpp"

namespace blau {

struct KnownDecay {
  const char *key, *label;
  /// The last is about twice the resolution.
  double mass, heavier_daughter, lighter_daughter, width;
  PairKind kind;
  float min_flight_chi2, max_ip;
};

inline constexpr std::array<KnownDecay, 3> known_decays{{
    {"ks", "KS -> pi pi", 497.611 * MeV, masses::pion, masses::pion, 7 * MeV, v0_pair, 100, 0.5F * mm},
    {"d0", "D0 -> K pi", 1864.84 * MeV, masses::kaon, masses::pion, 17 * MeV, hadron_pair, 25, 0.15F * mm},
    {"jpsi", "J/psi -> mu mu", 3096.9 * MeV, masses::muon, masses::muon, 25 * MeV, muon_pair, 0, infinity},
}};

/// What is added to every q/p is counted in this unit. The SciFi's lower and upper halves each have their own.
inline constexpr double curvature_unit = 1 / (1000. * GeV);

struct DecayCandidate {
  /// Its place in known_decays.
  size_t decay;
  double mass;
  /// The mass's derivatives by the two curvatures.
  std::array<double, 2> per_curvature;
};

/// Needs the tables Particles and TrackPairs.
std::vector<DecayCandidate> decay_candidates(const Results& results, uint32_t event);

}  // namespace blau
