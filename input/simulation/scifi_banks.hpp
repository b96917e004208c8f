#pragma once

#include <span>
#include <vector>

#include "device/scifi/scifi_geometry.hpp"
#include "host/event/event_builder.hpp"

namespace blau::simulated {

/// Neighbouring cells of one photodetector.
struct SciFiCluster {
  static constexpr uint32_t widest_in_one_word = 4;

  uint32_t first_channel;
  uint32_t width = 1;
  /// In half cells from the centre of the first. A cluster that takes two words does not report it.
  uint32_t centre = 0;
};

/// Lists the channels of the hits that a decoder makes of the cluster: several if it is more than eight cells wide.
void decode_channels(const SciFiCluster& cluster, uint32_t bank_version, std::vector<uint32_t>& channels);

/// Adds every bank that the geometry knows. Clusters may come in any order, but must not overlap.
void add_scifi_banks(EventBuilder& event, const SciFiGeometry& geometry, std::span<const SciFiCluster> clusters,
                     uint8_t version = 5);

}  // namespace blau::simulated
