#pragma once

#include <array>

#include "stream/math.hpp"

namespace blau {

/// A strip or a pad of the muon stations, named by LHCb's 32-bit ID. Zero means "not connected".
///
/// A quarter of a region is a grid of 2 columns() by 2 rows() tiles, counted outwards from the beam, less the corner
/// where column() < columns() and row() < rows(), which belongs to the next region inwards.
struct MuonTile {
  uint32_t id;

  static BLAU_DEVICE MuonTile at(uint32_t station, uint32_t region, uint32_t quarter, uint32_t columns, uint32_t rows,
                                 uint32_t column, uint32_t row) {
    return {row | column << 5 | quarter << 12 | region << 14 | station << 16 | columns << 18 | rows << 24};
  }

  BLAU_DEVICE uint32_t row() const { return bit_field(id, 0, 5); }
  BLAU_DEVICE uint32_t column() const { return bit_field(id, 5, 7); }
  /// The signs of x and y in quarters 0 to 3 are ++, +-, -- and -+.
  BLAU_DEVICE uint32_t quarter() const { return bit_field(id, 12, 2); }
  BLAU_DEVICE uint32_t region() const { return bit_field(id, 14, 2); }
  BLAU_DEVICE uint32_t station() const { return bit_field(id, 16, 2); }
  BLAU_DEVICE uint32_t columns() const { return bit_field(id, 18, 6); }
  BLAU_DEVICE uint32_t rows() const { return bit_field(id, 24, 5); }
  /// 4 station + region.
  BLAU_DEVICE uint32_t station_region() const { return bit_field(id, 14, 4); }
  /// 16 station + 4 region + quarter: the part of the detector within which strips cross.
  BLAU_DEVICE uint32_t sector() const { return bit_field(id, 12, 6); }

  /// The pad where this x strip crosses a y strip: it has the column of the one, and the row of the other.
  BLAU_DEVICE MuonTile crossed_with(MuonTile y_strip) const {
    constexpr uint32_t row_fields = 31U | 31U << 24;
    return {(id & ~row_fields) | (y_strip.id & row_fields)};
  }

  /// Numbers the 12 columns() rows() tiles of a region.
  BLAU_DEVICE uint32_t index_in_region() const {
    const uint32_t cut_out = min(row() + 1, rows());
    return columns() * (3 * rows() * quarter() + 2 * row() - cut_out) + column();
  }
};

struct alignas(16) MuonPlace {
  float x;
  float y;
  float z;
  /// The index into MuonGeometry::half_sizes.
  uint32_t size;
};

struct alignas(8) MuonHalfSize {
  float x;
  float y;
};

/// The tiles of one shape in one region of one station.
struct alignas(8) MuonGrid {
  uint16_t columns;
  uint16_t rows;
  /// The index of its first tile in MuonGeometry::places.
  uint32_t first;
};

/// A region is read either as pads, or as narrow x strips and flat y strips whose crossings are its pads.
struct MuonRegion {
  MuonGrid pads;
  /// Both equal `pads` if the region is read as pads.
  MuonGrid x_strips;
  MuonGrid y_strips;

  BLAU_DEVICE bool read_as_pads() const { return x_strips.first == pads.first; }
};

/// The four muon stations, M2 to M5, each of four nested regions.
struct MuonGeometry {
  static constexpr const char* name = "muon_geometry";
  static constexpr uint32_t station_count = 4;
  static constexpr uint32_t region_count = 4;
  static constexpr uint32_t quarter_count = 4;
  static constexpr uint32_t sector_count = station_count * region_count * quarter_count;
  static constexpr uint32_t max_places = 1U << 17;
  static constexpr uint32_t max_half_sizes = 1U << 14;
  /// Bank version 2.
  static constexpr uint32_t board_count = 10;
  static constexpr uint32_t addresses_per_board = 4096;
  /// Bank version 3.
  static constexpr uint32_t half_board_count = 44;
  static constexpr uint32_t links_per_half_board = 24;
  static constexpr uint32_t channels_per_link = 48;

  std::array<MuonPlace, max_places> places;
  std::array<MuonHalfSize, max_half_sizes> half_sizes;
  /// By 4 station + region.
  std::array<MuonRegion, station_count * region_count> regions;
  /// The mean z of each station's pads, which lie up to 170 mm before and behind it.
  std::array<float, station_count> station_z;

  /// The version of the banks that the cabling is for: 2 or 3.
  uint32_t bank_version;
  /// The tile of each channel, at 4096 board + address (version 2) or at 48 (24 half board + link) + channel
  /// (version 3). Each is zero, or a tile of its region's x_strips or y_strips.
  std::array<MuonTile, half_board_count * links_per_half_board * channels_per_link> cabling;
  /// Version 3 only.
  std::array<uint8_t, half_board_count> active_links;

  /// The centre of a tile of that grid.
  BLAU_DEVICE MuonPlace place(MuonGrid grid, MuonTile tile) const {
    return places[grid.first + tile.index_in_region()];
  }
};

}  // namespace blau
