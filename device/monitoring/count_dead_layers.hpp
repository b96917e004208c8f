#pragma once

// A layer that sends nothing costs efficiency without raising any fault, so it must not go unreported.

#include "device/muon/muon_hits.hpp"
#include "device/scifi/scifi_hits.hpp"
#include "device/ut/ut_hits.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct CountDeadLayers : Algorithm {
  static constexpr const char* name = "count_dead_layers";
  static constexpr const char* purpose = "Counts the events in which a layer has no hit, though the others have many";
  static constexpr uint32_t threads = 32;

  OptionalInput<UtHitIndex> ut_index;
  OptionalInput<SciFiHitIndex> scifi_index;
  OptionalInput<MuonHitIndex> muon_index;

  Counter ut_layer{"ut_layer_dead", "an event had over 200 UT hits, and none in one layer"};
  Counter scifi_layer{"scifi_layer_dead", "an event had over 200 SciFi hits, and none in one layer"};
  Counter muon_station{"muon_station_dead", "an event had over 200 muon hits, and none in one station"};

  static constexpr uint32_t hits_to_tell = 200;

  /// Each layer has an equal share of the index.
  BLAU_DEVICE static bool has_dead_layer(const Rows<uint16_t>& index, uint32_t layers) {
    if (index.size() == 0 || index[index.size() - 1] <= hits_to_tell) return false;
    const uint32_t bins = (index.size() - 1) / layers;
    bool is_any_empty = false;
    for (uint32_t layer = 0; layer < layers; ++layer) is_any_empty |= index[(layer + 1) * bins] == index[layer * bins];
    return is_any_empty;
  }

  BLAU_DEVICE void run(auto& group) const {
    group.once([&] {
      if (has_dead_layer(ut_index.of(group), UtGeometry::layer_count)) ut_layer.raise(group);
      if (has_dead_layer(scifi_index.of(group), SciFiGeometry::layer_count)) scifi_layer.raise(group);
      if (has_dead_layer(muon_index.of(group), MuonGeometry::station_count)) muon_station.raise(group);
    });
  }
};

}  // namespace blau
