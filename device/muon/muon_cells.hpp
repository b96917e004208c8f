#pragma once

#include "device/muon/muon_geometry.hpp"

namespace blau {

/// The muon channels, grouped for decoding. A cell is a patch in which every x strip crosses every y strip, and no
/// other. Its channels are the bits of one word: the x strips from bit 0, and the y strips from bit 24. In a region
/// that is read as pads, a cell is a part of a row, and its pads stand for x strips.
struct MuonCells {
  static constexpr const char* name = "muon_cells";
  static constexpr uint32_t bits_per_cell = 32;
  static constexpr uint32_t first_y_bit = 24;
  static constexpr uint16_t not_connected = 0xFFFF;
  static constexpr uint32_t max_cells = not_connected / bits_per_cell;

  /// 32 cell + bit for each channel of MuonGeometry::cabling.
  std::array<uint16_t, std::tuple_size_v<decltype(MuonGeometry::cabling)>> slot_of_channel;
  /// Cells are in order of sector. The last entry is their number.
  std::array<uint16_t, MuonGeometry::sector_count + 1> first_cell;

  BLAU_DEVICE uint32_t count() const { return first_cell[MuonGeometry::sector_count]; }
};

}  // namespace blau
