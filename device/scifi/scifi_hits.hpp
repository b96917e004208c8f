#pragma once

// SciFi hits, ordered by zone and then by x, with an index that lets a search look them up. A zone is half a layer.

#include "device/event/units.hpp"
#include "device/scifi/scifi_geometry.hpp"
#include "stream/table.hpp"

namespace blau {

struct SciFiHit {
  /// Where the fibre crosses y = 0.
  float x0, z0;
  uint32_t id;

  BLAU_DEVICE uint32_t channel() const { return bit_field(id, 0, 20); }
  BLAU_DEVICE uint32_t zone() const { return SciFiGeometry::zone_of(channel()); }
};

struct SciFiHits : Table<SciFiHit> {
  static constexpr TableInfo info{.name = "scifi_hits", .typical_rows = 7000, .max_rows = 60000};
};

inline constexpr uint32_t scifi_bins_per_zone = 160;
inline constexpr uint32_t scifi_bins = SciFiGeometry::zone_count * scifi_bins_per_zone;

/// The first hit of each scifi_bin, and then the number of hits.
struct SciFiHitIndex : Table<uint16_t> {
  static constexpr TableInfo info{
      .name = "scifi_hit_index", .typical_rows = scifi_bins + 1, .max_rows = scifi_bins + 1};
};

/// Bins are narrow near the beam, where most hits are.
BLAU_DEVICE uint32_t scifi_bin(uint32_t zone, float x0) {
  constexpr float inner_edge = 800 * mm, inner_width = 16 * mm, outer_width = 80 * mm;
  const float coarse = fma(x0, 1 / outer_width, scifi_bins_per_zone / 2.F);
  const float place = fma(clamp(x0, -inner_edge, inner_edge), 1 / inner_width - 1 / outer_width, coarse);
  return zone * scifi_bins_per_zone + to_bin(place, scifi_bins_per_zone);
}

}  // namespace blau
