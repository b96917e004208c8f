#pragma once

#include <span>

#include "device/ecal/ecal_geometry.hpp"
#include "host/event/event_builder.hpp"

namespace blau::simulated {

/// Adds the banks of all cards: packed ones up to version 3, and those of Run 3 from version 4 on.
/// There is an ADC count for each cell, and those that a bank cannot hold saturate.
void add_ecal_banks(EventBuilder& event, const EcalGeometry& geometry, std::span<const int32_t> counts,
                    uint8_t version = 2);

}  // namespace blau::simulated
