#pragma once

// Clusters of pixels that touch, corners included, and of strips that lie side by side.

#include "algorithms/automaton.hpp"
#include "algorithms/hit_stream.hpp"
#include "algorithms/search.hpp"

namespace blau::inline atlas {

/// A table has them in the order of their first channels.
struct alignas(8) SiliconCluster {
  static constexpr uint32_t steps_per_channel = 64;

  uint16_t module, size;
  /// The means, in such steps and rounded down.
  uint16_t column, row;
};

BLAU_DEVICE SiliconCluster make_cluster(uint32_t module, uint32_t size, uint32_t column_sum, uint32_t row_sum) {
  const auto mean = [&](uint32_t sum) { return static_cast<uint16_t>(sum * SiliconCluster::steps_per_channel / size); };
  return {static_cast<uint16_t>(module), static_cast<uint16_t>(size), mean(column_sum), mean(row_sum)};
}

struct PixelClusters : Table<SiliconCluster> {
  static constexpr TableInfo info{.name = "pixel_clusters", .typical_rows = 4000, .max_rows = 65535};
};

struct StripClusters : Table<SiliconCluster> {
  static constexpr TableInfo info{.name = "strip_clusters", .typical_rows = 6000, .max_rows = 65535};
};

struct ClusterPixels : Algorithm {
  static constexpr const char* name = "cluster_pixels";
  static constexpr const char* purpose = "Groups pixels that touch, by cellular automaton";
  static constexpr uint32_t threads = 512, scratch_bytes = 74 << 10, groups_per_multiprocessor = 3;

  Input<FiredPixels> fired_pixels;
  Output<PixelClusters> pixel_clusters;

  struct Work {
    Automaton automaton;
    /// Two neighbours of each pixel, in 16 bits each.
    Span<uint32_t> links;
    Span<uint16_t> sizes;
  };

  BLAU_DEVICE void run(auto& group) const {
    const Span<const Channel> pixels = fired_pixels.of(group).span();
    const uint32_t count = pixels.size();
    group.with_scratch(
        [&](Scratch& scratch) {
          return Work{{scratch, count}, scratch.take<uint32_t>(count), scratch.take<uint16_t>(count)};
        },
        [&](const Work& work) {
          group.for_each(count, [&](uint32_t pixel) { work.links[pixel] = links_of(pixels, pixel); });
          work.automaton.settle(group, [&](uint32_t pixel, const auto& visit) {
            visit(work.links[pixel] >> 16);
            visit(work.links[pixel] & 0xFFFF);
          });
          measure(group, pixels, work);
        });
  }

  /// The first and the last of the earlier pixels that it touches, with itself for none. The pixel in the row before
  /// it stands in for the first, which touches that too. Any other is next to one of the two.
  BLAU_DEVICE static uint32_t links_of(Span<const Channel> pixels, uint32_t pixel) {
    const Channel own = pixels[pixel];
    uint32_t first = pixel, last = pixel;
    if (column_of(own) > 0) {
      const Channel beside = own - max_module_rows;
      const Channel lowest = row_of(own) > 0 ? beside - 1 : beside;
      const Channel highest = row_of(own) + 1 < max_module_rows ? beside + 1 : beside;
      BLAU_NO_UNROLL
      for (uint32_t other = search_back(pixels, pixel, lowest); pixels[other] <= highest; ++other) {
        first = min(first, other);
        last = other;
      }
    }
    if (pixel > 0 && row_of(own) > 0 && pixels[pixel - 1] == own - 1) first = pixel - 1;
    return first << 16 | last;
  }

  /// The first pixel at or after a channel, which is seldom more than a few places before `from`.
  BLAU_DEVICE static uint32_t search_back(Span<const Channel> pixels, uint32_t from, Channel channel) {
    uint32_t reach = 1;
    BLAU_NO_UNROLL
    while (reach <= from && pixels[from - reach] >= channel) reach *= 2;
    return first_not_before(reach <= from ? from - reach + 1 : 0, from - reach / 2,
                            [&](uint32_t other) { return pixels[other] < channel; });
  }

  BLAU_DEVICE void measure(auto& group, Span<const Channel> pixels, const Work& work) const {
    const Span<uint16_t> labels = work.automaton.labels;
    const Span<uint32_t> column_sums = work.links, row_sums = work.automaton.offers;
    group.for_each(pixels.size(),
                   [&](uint32_t pixel) { column_sums[pixel] = row_sums[pixel] = work.sizes[pixel] = 0; });
    const uint32_t count = group.count(pixels.size(), [&](uint32_t pixel) {
      atomic_add(column_sums[labels[pixel]], column_of(pixels[pixel]));
      atomic_add(row_sums[labels[pixel]], row_of(pixels[pixel]));
      atomic_increment(work.sizes, labels[pixel]);
      return labels[pixel] == pixel;
    });
    const auto clusters = pixel_clusters.claim(group, count);
    if (!clusters) return;
    group.append(
        pixels.size(), [&](uint32_t pixel) { return labels[pixel] == pixel; },
        [&](uint32_t pixel, uint32_t slot) {
          clusters.set(slot,
                       make_cluster(module_of(pixels[pixel]), work.sizes[pixel], column_sums[pixel], row_sums[pixel]));
        });
  }
};

struct ClusterStrips : Algorithm {
  static constexpr const char* name = "cluster_strips";
  static constexpr const char* purpose = "Groups strips that lie side by side";
  static constexpr uint32_t threads = 256;

  Input<FiredStrips> fired_strips;
  Output<StripClusters> strip_clusters;

  BLAU_DEVICE void run(auto& group) const {
    const auto strips = fired_strips.of(group);
    const auto starts_cluster = [&](uint32_t strip) {
      return strip == 0 || row_of(strips[strip]) == 0 || strips[strip - 1] + 1 != strips[strip];
    };
    const auto clusters = strip_clusters.claim(group, group.count(strips.size(), starts_cluster));
    if (!clusters) return;
    group.append(strips.size(), starts_cluster, [&](uint32_t strip, uint32_t slot) {
      uint32_t width = 1;
      BLAU_NO_UNROLL
      while (strip + width < strips.size() && !starts_cluster(strip + width)) ++width;
      const Channel first = strips[strip];
      const uint32_t row_sum = width * row_of(first) + width * (width - 1) / 2;
      clusters.set(slot, make_cluster(module_of(first), width, width * column_of(first), row_sum));
    });
  }
};

}  // namespace blau::inline atlas
