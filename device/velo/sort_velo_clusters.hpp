#pragma once

#include "device/velo/cluster_velo_pixels.hpp"

namespace blau {

/// Apart from the clustering, because the two together would not fit in fast scratch.
struct SortVeloClusters : Algorithm {
  static constexpr const char* name = "sort_velo_clusters";
  static constexpr const char* purpose = "Makes VELO hits from the clusters of super-pixels";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t scratch_bytes = 36 << 10;
  static constexpr bool is_idle_without_input = true;

  Input<VeloPixelClusters> pixel_clusters;
  SharedOutput<VeloHits> hits;
  SharedOutput<VeloHitIndex> index;

  BLAU_DEVICE void run(auto& group) const {
    const auto clusters = pixel_clusters.of(group);
    if (clusters.size() == 0) return;
    const auto layout = [&](Scratch& scratch) { return VeloHitSorter(scratch, clusters.size()); };
    group.with_scratch(layout, [&](const auto& sorter) {
      const auto load = [&](uint32_t item) { return clusters[item]; };
      group.for_each_loaded(clusters.size(), load, [&](uint32_t item, const VeloHit& cluster) {
        sorter.add(item, VeloGeometry::sensor_of(cluster.id), {cluster.x, cluster.y, cluster.z});
      });
      sorter.store(group, hits, index, load);
    });
  }
};

}  // namespace blau
