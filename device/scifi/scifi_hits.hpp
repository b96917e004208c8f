#pragma once

// SciFi hits, in order of their bins, with an index that lets a search look them up.
//
// A bin is one die, which is 16 mm wide. The bins go by zone, which is half a layer, and within a zone towards +x. The
// hits of one bin go by cell.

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

/// Indices into a table of SciFi hits, by layer.
using SciFiLayerHits = std::array<uint16_t, SciFiGeometry::layer_count>;

/// host/conditions/scifi_bins.cpp derives this from the geometry.
struct SciFiBins {
  static constexpr const char* name = "scifi_bins";
  /// Six modules on either side of the beam.
  static constexpr uint32_t per_zone = 384;
  static constexpr uint32_t count = SciFiGeometry::zone_count * per_zone;
  static constexpr uint32_t not_connected = ~0U;

  /// The bins of a layer lie nearly evenly in x: a hit is in or beside the bin x0 * per_mm + at_beam.
  struct alignas(16) Ruler {
    float per_mm, at_beam;
    /// The furthest that a die reaches out of its even share.
    float overhang;
  };

  /// The bins from `begin` to before `end`, counted from a zone's first.
  struct Window {
    uint32_t begin, end;
  };

  /// By bank and link, the bin of the link's first die, and in the high half that of its second. No two have the same.
  /// One more link stands for all that are beyond the last.
  std::array<std::array<uint32_t, SciFiGeometry::links_per_bank + 1>, SciFiGeometry::max_banks> of_link;
  std::array<uint32_t, count> first_channel;
  std::array<Ruler, SciFiGeometry::layer_count> rulers;

  /// It has all hits within `reach` of x0, and some more.
  BLAU_DEVICE Window window(uint32_t layer, float x0, float reach) const {
    const Ruler ruler = rulers[layer];
    const auto bin = [&](float x) { return to_bin(fma(x, ruler.per_mm, ruler.at_beam), per_zone); };
    return {bin(x0 - (reach + ruler.overhang)), bin(x0 + (reach + ruler.overhang)) + 1};
  }
};

/// The first hit of each bin, and then the number of hits.
struct SciFiHitIndex : Table<uint16_t> {
  static constexpr TableInfo info{
      .name = "scifi_hit_index", .typical_rows = SciFiBins::count + 1, .max_rows = SciFiBins::count + 1};
};

}  // namespace blau
