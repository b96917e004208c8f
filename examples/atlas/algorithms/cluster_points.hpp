#pragma once

// Space points in the barrel tracker. A pixel cluster is one. A strip cluster makes one with each cluster on the other
// side of its module that it crosses, so two tracks close together also give two ghosts.

#include "algorithms/silicon_clusters.hpp"
#include "algorithms/space_points.hpp"

namespace blau::inline atlas {

struct UnsortedPoints : Table<Position> {
  static constexpr TableInfo info{.name = "unsorted_points", .typical_rows = 7000, .max_rows = 65535};
};

struct MakeSpacePoints : Algorithm {
  static constexpr const char* name = "make_space_points";
  static constexpr const char* purpose = "Makes space points from pixel clusters and from pairs of strip clusters";
  static constexpr uint32_t threads = 256, scratch_bytes = 37 << 10;

  Input<PixelClusters> pixel_clusters;
  Input<StripClusters> strip_clusters;
  Condition<BarrelTracker> tracker;
  Workspace<UnsortedPoints> unsorted_points;
  SpacePointSorter sorter;

  BLAU_DEVICE void run(auto& group) const {
    const auto pixels = pixel_clusters.of(group);
    const auto strips = strip_clusters.of(group);
    const auto crossings_of = [&](uint32_t strip) {
      uint32_t count = 0;
      for_each_crossing(strips, strip, [&](float /*along*/) { ++count; });
      return count;
    };
    const auto points = unsorted_points.claim(group, pixels.size() + group.sum(strips.size(), crossings_of));
    if (!points) return;
    group.for_each(pixels.size(), [&](uint32_t row) {
      const BarrelLayer& layer = layer_of(tracker->pixel_layers, pixels[row].module);
      points.set(row,
                 position_in(layer, pixels[row], centre_of(pixels[row].column) / static_cast<float>(layer.columns)));
    });
    group.scan(strips.size(), crossings_of, [&](uint32_t strip, uint32_t before) {
      const BarrelLayer& layer = layer_of(tracker->strip_layers, strips[strip].module);
      for_each_crossing(strips, strip, [&](float along) {
        points.set(pixels.size() + before++, position_in(layer, strips[strip], along));
      });
    });
    sorter.store(group, points.size(), [&](uint32_t row) { return points[row]; });
  }

  /// In channels, from the module's edge.
  BLAU_DEVICE static float centre_of(uint16_t mean) {
    return static_cast<float>(mean) / SiliconCluster::steps_per_channel + 0.5F;
  }

  /// `along` is a fraction of the module's length.
  BLAU_DEVICE static Position position_in(const BarrelLayer& layer, const SiliconCluster& cluster, float along) {
    const auto [sine, cosine] =
        sin_cos(layer.phi_at(cluster.module, centre_of(cluster.row) / static_cast<float>(layer.rows)));
    return {layer.radius * cosine, layer.radius * sine, layer.z_at(cluster.module, along)};
  }

  /// For a cluster of side 0, calls visit(along) for those of side 1 that it crosses.
  BLAU_DEVICE void for_each_crossing(const Rows<SiliconCluster>& strips, uint32_t strip, const auto& visit) const {
    // The resolution can put a crossing a little beyond the module's end.
    constexpr float reach = 0.52F;
    const SiliconCluster own = strips[strip];
    if (own.column != 0) return;
    const BarrelLayer& layer = layer_of(tracker->strip_layers, own.module);
    const float lengths_per_row = layer.row_pitch() / (tracker->stereo_angle * layer.module_length);
    BLAU_NO_UNROLL
    for (uint32_t row = strip + 1; row < strips.size() && strips[row].module == own.module; ++row) {
      if (strips[row].column > SiliconCluster::steps_per_channel) break;
      const float from_middle = (centre_of(strips[row].row) - centre_of(own.row)) * lengths_per_row;
      if (strips[row].column != 0 && abs(from_middle) <= reach) visit(from_middle + 0.5F);
    }
  }
};

}  // namespace blau::inline atlas
