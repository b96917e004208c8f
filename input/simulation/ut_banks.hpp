#pragma once

#include <span>

#include "device/ut/ut_geometry.hpp"
#include "host/event/event_builder.hpp"

namespace blau::simulated {

struct UtCluster {
  uint32_t board, lane;
  /// Its centre in quarters of a strip, from 0 to 2047.
  uint32_t strip_quarters;
  /// From 1 to 4.
  uint32_t strips = 1;
};

/// Adds a bank of version 3 for each board that has a lane connected. Clusters may come in any order.
void add_ut_banks(EventBuilder& event, const UtGeometry& geometry, std::span<const UtCluster> clusters);

struct UtStrip {
  static constexpr uint32_t highest_charge = 31, most_in_lane = 254;

  uint32_t board, lane, strip, charge;
};

/// The same in version 4. The strips of a lane must ascend, and be no more than it can send.
void add_ut_strip_banks(EventBuilder& event, const UtGeometry& geometry, std::span<const UtStrip> strips);

}  // namespace blau::simulated
