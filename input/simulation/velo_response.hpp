#pragma once

#include <optional>
#include <vector>

#include "device/velo/velo_geometry.hpp"
#include "host/event/event_builder.hpp"
#include "input/simulation/crossing.hpp"
#include "input/simulation/random.hpp"

namespace blau::simulated {

/// Where a straight line from near the sensor meets its active area, if it does.
std::optional<Vector> meet_sensor(const VeloGeometry& geometry, uint32_t sensor, const Vector& position,
                                  const Vector& direction);

/// Fires pixels, and adds both kinds of VELO bank. The hits that it returns are the Retina clusters.
std::vector<TrueHit> digitise_velo(const VeloGeometry& geometry, const std::vector<Crossing>& crossings, Random& random,
                                   EventBuilder& event);

}  // namespace blau::simulated
