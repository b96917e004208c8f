#pragma once

#include "device/event/candidates.hpp"

namespace blau {

inline constexpr uint32_t most_jets = 16;

struct Jet {
  /// The sum over its tracks and photons, in MeV.
  Vector3 momentum;
  uint32_t constituents;
  /// The index into Particles of the track around which its cone lies.
  uint32_t seed;
};

/// In order of their seeds' transverse momentum, the highest first.
struct Jets : Table<Jet> {
  static constexpr TableInfo info{.name = "jets", .typical_rows = 4, .max_rows = most_jets};
};

}  // namespace blau
