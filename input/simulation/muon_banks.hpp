#pragma once

#include <span>

#include "device/muon/muon_geometry.hpp"
#include "host/event/event_builder.hpp"

namespace blau::simulated {

/// A strip or pad that fired.
struct MuonSignal {
  /// The index into MuonGeometry::cabling.
  uint32_t channel;
  /// In sixteenths of the 25 ns between crossings.
  uint32_t time;
};

/// Adds every bank, in the version that the cabling is for. A channel that fired twice keeps its earlier time.
/// Version 2 also lists pads for the old hardware trigger. Nothing reads them, so they are zeros of the given number.
void add_muon_banks(EventBuilder& event, const MuonGeometry& geometry, std::span<const MuonSignal> signals,
                    double trigger_pads_per_channel = 0);

}  // namespace blau::simulated
