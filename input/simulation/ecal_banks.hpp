#pragma once

#include <span>

#include "device/ecal/ecal_geometry.hpp"
#include "host/event/event_builder.hpp"

namespace blau::simulated {

/// Adds the banks of all cards: packed ones of version 2, or version 5 if the geometry has the cabling of Run 3.
/// There is an ADC count for each cell, and those that a bank cannot hold saturate.
void add_ecal_banks(EventBuilder& event, const EcalGeometry& geometry, std::span<const int32_t> counts);

}  // namespace blau::simulated
