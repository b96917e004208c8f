#pragma once

#include <array>

#include "stream/math.hpp"

namespace blau {

/// A hit is the segment x(y) = x0 + dxdy y at z, for y from y_begin to y_end. Either end may be the lower one.
struct UtSegment {
  float x0;
  float z;
  float y_begin;
  float y_end;
  float dxdy;
  /// One over the variance of x, in mm^-2.
  float weight;
};

/// 512 parallel strips. The places are those of strip 0, with x continued to y = 0, and the steps go to the next strip.
struct alignas(16) UtSector {
  float x0;
  float x_step;
  float z;
  float z_step;

  float y_begin;
  float y_step;
  /// y_end - y_begin.
  float height;
  float dxdy;

  float weight;
  float pitch;
  uint32_t layer;
  /// 1 if banks of version 4 number the strips from the other end.
  uint32_t reversed;

  /// `strip` includes its fraction, and is 511 minus the number read if the sector is reversed and the bank is of
  /// version 4.
  BLAU_DEVICE UtSegment segment(float strip) const {
    const float begin = fma(strip, y_step, y_begin);
    return {fma(strip, x_step, x0), fma(strip, z_step, z), begin, begin + height, dxdy, weight};
  }
};

/// One input of a readout board.
struct alignas(8) UtLane {
  /// The LHCb ID of strip 0, to which a hit adds its strip. Zero if the lane is not connected.
  uint32_t first_id;
  uint16_t sector;
  /// Copies of the sector's, which spare a decoder's counting pass a second load.
  uint8_t layer;
  uint8_t reversed;

  BLAU_DEVICE bool connected() const { return first_id != 0; }
};

/// The strip tracker before the magnet. Sectors are in order of layer.
struct UtGeometry {
  static constexpr const char* name = "ut_geometry";
  static constexpr uint32_t layer_count = 4;
  static constexpr uint32_t sector_count = 1048;
  static constexpr uint32_t strips_per_sector = 512;
  static constexpr uint32_t lanes_per_board = 6;
  static constexpr uint32_t max_boards = 256;
  /// A word of bank version 3 can name lanes 6 and 7, which are never connected.
  static constexpr uint32_t lane_slots = 8;

  std::array<UtSector, sector_count> sectors;
  /// By board and lane.
  std::array<std::array<UtLane, lane_slots>, max_boards> lanes;
  /// Means over each layer's sectors.
  std::array<float, layer_count> layer_z;
  std::array<float, layer_count> layer_dxdy;
  /// The version of bank that the boards are cabled for.
  uint32_t bank_version;

  /// The board that sent a bank. Check it against max_boards.
  static BLAU_DEVICE uint32_t board_of(uint32_t source_id) {
    if (bit_field(source_id, 11, 5) == 0) return source_id;
    return 2 * (bit_field(source_id, 0, 8) - 1) + bit_field(source_id, 10, 1);
  }
};

}  // namespace blau
