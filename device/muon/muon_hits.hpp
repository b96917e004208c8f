#pragma once

#include "device/muon/muon_geometry.hpp"
#include "stream/table.hpp"

namespace blau {

/// A pad, the crossing of two strips, or a strip that crosses none.
struct alignas(16) MuonHit {
  float x, y;
  float half_width, half_height;

  float z;
  /// The pad, if two strips cross.
  MuonTile tile;
  /// In sixteenths of the 25 ns between crossings: that of the x strip, and that less the y strip's. Both are the
  /// channel's own if the hit is uncrossed.
  int16_t time, delta_time;
  /// 1 if it comes from a single channel.
  uint32_t uncrossed;
};

/// In order of sector.
struct MuonHits : Table<MuonHit> {
  static constexpr TableInfo info{.name = "muon_hits", .typical_rows = 650, .max_rows = 65535};
};

/// The first hit of each sector, and then the number of hits. Empty for an event without muon banks.
struct MuonHitIndex : Table<uint16_t> {
  static constexpr uint32_t size = MuonGeometry::sector_count + 1;
  static constexpr TableInfo info{.name = "muon_hit_index", .typical_rows = size, .max_rows = size};
};

}  // namespace blau
