#pragma once

// How busy each detector is, in the whole event and part by part. The indexes of the hits already hold those numbers,
// so no hit is read.

#include "device/ecal/showers.hpp"
#include "device/muon/muon_hits.hpp"
#include "device/scifi/scifi_hits.hpp"
#include "device/ut/ut_hits.hpp"
#include "device/velo/velo_hits.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct MonitorOccupancy : Algorithm {
  static constexpr const char* name = "monitor_occupancy";
  static constexpr const char* purpose = "Fills histograms of the hits in each detector";
  static constexpr uint32_t threads = 32;

  OptionalInput<VeloHitIndex> velo_index;
  OptionalInput<UtHitIndex> ut_index;
  OptionalInput<SciFiHitIndex> scifi_index;
  OptionalInput<MuonHitIndex> muon_index;
  OptionalInput<EcalClusters> ecal_clusters;

  Histogram velo_hits{"velo_hits", "", "VELO hits in an event", 40, -0.5F, 7999.5F};
  Histogram ut_hits{"ut_hits", "", "UT hits in an event", 40, -0.5F, 4999.5F};
  Histogram scifi_hits{"scifi_hits", "", "SciFi hits in an event", 40, -0.5F, 15999.5F};
  Histogram muon_hits{"muon_hits", "", "muon hits in an event", 40, -0.5F, 1999.5F};
  Histogram clusters{"ecal_clusters", "", "ECAL clusters in an event", 40, -0.5F, 599.5F};

  Histogram velo_layer{"velo_layer", "", "VELO hits, by pair of facing modules", 26, -0.5F, 25.5F};
  Histogram ut_layer{"ut_layer", "", "UT hits, by layer", 4, -0.5F, 3.5F};
  Histogram scifi_zone{"scifi_zone", "", "SciFi hits, by 2 x layer + 1 for the upper half", 24, -0.5F, 23.5F};
  Histogram muon_region{"muon_region", "", "muon hits, by 4 x station + region", 16, -0.5F, 15.5F};

  /// Each part has an equal share of the index.
  BLAU_DEVICE static void count_hits(auto& group, const auto& table, uint32_t parts, const Histogram& in_event,
                                     const Histogram& by_part) {
    if (!table.exists()) return;
    const Rows<uint16_t> index = table.of(group);
    group.once([&] { in_event.fill(index.size() == 0 ? 0 : index[index.size() - 1]); });
    if (index.size() == 0) return;
    const uint32_t bins = (index.size() - 1) / parts;
    group.for_each(parts, [&](uint32_t part) { by_part.fill(part, index[(part + 1) * bins] - index[part * bins]); });
  }

  BLAU_DEVICE void run(auto& group) const {
    count_hits(group, velo_index, velo_layers, velo_hits, velo_layer);
    count_hits(group, ut_index, UtGeometry::layer_count, ut_hits, ut_layer);
    count_hits(group, scifi_index, SciFiGeometry::zone_count, scifi_hits, scifi_zone);
    count_hits(group, muon_index, MuonGeometry::station_count * MuonGeometry::region_count, muon_hits, muon_region);
    if (ecal_clusters.exists()) group.once([&] { clusters.fill(ecal_clusters.of(group).size()); });
  }
};

}  // namespace blau
