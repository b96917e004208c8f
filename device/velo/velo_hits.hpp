#pragma once

// VELO hits, ordered so that a search can look them up by layer and azimuth. A layer is a pair of facing modules.

#include "device/velo/velo_geometry.hpp"
#include "stream/algorithm.hpp"
#include "stream/bin_sort.hpp"

namespace blau {

inline constexpr uint32_t velo_layers = VeloGeometry::module_count / 2;
inline constexpr uint32_t velo_azimuth_bins = 128;
inline constexpr uint32_t velo_bins = velo_layers * velo_azimuth_bins;

struct alignas(16) VeloHit {
  float x, y, z;
  uint32_t id;
};

struct VeloHits : Table<VeloHit> {
  static constexpr TableInfo info{.name = "velo_hits", .typical_rows = 4000, .max_rows = 60000};
};

/// The first hit of bin `layer * velo_azimuth_bins + azimuth bin`, and then the number of hits. Empty without banks.
struct VeloHitIndex : Table<uint16_t> {
  static constexpr TableInfo info{.name = "velo_hit_index", .typical_rows = velo_bins + 1, .max_rows = velo_bins + 1};
};

/// A stand-in for the azimuth that needs no arctangent: the share of a turn, from 0 to 1, along the square |x| + |y|
/// = 1. It changes by (x dy - y dx) / (4 (|x| + |y|)^2). `inverse_size` is 1 / (|x| + |y|).
BLAU_DEVICE float square_azimuth(float x, float y, float inverse_size) {
  return 0.5F + copy_sign(fma(x * inverse_size, -0.25F, 0.25F), y);
}

BLAU_DEVICE float inverse_square_size(float x, float y) { return fast_reciprocal(max(abs(x) + abs(y), 1e-3F)); }

/// Puts the clusters of either decoder in order.
class VeloHitSorter {
public:
  /// An item is a cluster, or is left out.
  BLAU_DEVICE VeloHitSorter(Scratch& scratch, uint32_t items) : sort_(scratch, items, velo_bins, bits_within_bin) {}

  BLAU_DEVICE void clear(auto& group) const { group.fill(sort_.keys, BinSort::skip); }

  BLAU_DEVICE void add(uint32_t item, uint32_t sensor, const VeloPoint& point) const {
    constexpr uint32_t steps = velo_azimuth_bins << bits_within_bin;
    const float azimuth = square_azimuth(point.x, point.y, inverse_square_size(point.x, point.y));
    sort_.keys[item] = sensor / (2 * VeloGeometry::sensors_per_module) * steps + to_bin(azimuth * steps, steps);
  }

  /// `hit_of(item)` makes the hit of an item that was added.
  BLAU_DEVICE void store(auto& group, const SharedOutput<VeloHits>& hit_table,
                         const SharedOutput<VeloHitIndex>& index_table, auto&& hit_of) const {
    const auto hits = hit_table.claim(group, sort_.count(group));
    if (!hits) return;
    const auto index = index_table.claim(group, velo_bins + 1);
    if (!index) return;
    sort_.place(group, [&](uint32_t item, uint32_t position) { hits.set(position, hit_of(item)); });
    group.for_each(index.size(), [&](uint32_t bin) { index.set(bin, sort_.first(bin)); });
  }

private:
  static constexpr uint32_t bits_within_bin = 17;
  BinSort sort_;
};

}  // namespace blau
