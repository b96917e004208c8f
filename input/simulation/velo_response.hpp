#pragma once

#include <vector>

#include "device/velo/velo_geometry.hpp"
#include "host/event/event_builder.hpp"
#include "input/simulation/crossing.hpp"
#include "input/simulation/dead_parts.hpp"
#include "input/simulation/formats.hpp"
#include "input/simulation/random.hpp"

namespace blau::simulated {

struct SensorsMet {
  /// Bit k is set if the line meets the active area of the module's sensor k.
  uint32_t mask = 0;
  /// How far along the line that is.
  std::array<float, VeloGeometry::sensors_per_module> distances;
};

/// For a straight line from near the module.
SensorsMet meet_sensors(const VeloGeometry& geometry, uint32_t module, const Vector& position, const Vector& direction);

/// Fires pixels, and adds the VELO's banks. The hits that it returns are the Retina clusters.
std::vector<TrueHit> digitise_velo(const VeloGeometry& geometry, const BankVersions& versions, const DeadParts& dead,
                                   const std::vector<Crossing>& crossings, Random& random, EventBuilder& event);

}  // namespace blau::simulated
