#pragma once

#include <array>
#include <optional>

#include "stream/portable.hpp"

namespace blau {

/// The first sector of each layer, and the end of the last.
inline constexpr std::array<uint32_t, 5> ut_first_sectors = {0, 248, 496, 772, 1048};

constexpr uint32_t ut_staves_per_side(uint32_t layer) { return layer < 2 ? 8 : 9; }

/// Where a sector is mounted, as ut_boards.bin and the LHCb ID give it.
struct UtMounting {
  /// Which part of a sensor that is cut in two.
  uint32_t half;
  /// Counted upwards. Each holds a sensor on either face of the stave.
  uint32_t module;
  uint32_t face;
  /// Counted outwards from the beam.
  uint32_t stave;
  uint32_t layer;
  /// 1 for x > 0.
  uint32_t side;
};

/// The sector's row in ut_geometry.bin, if there is such a sector.
std::optional<uint32_t> ut_sector_at(const UtMounting& mounting);

}  // namespace blau
