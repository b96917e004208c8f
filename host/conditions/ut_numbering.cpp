#include "host/conditions/ut_numbering.hpp"

namespace blau {
namespace {

constexpr uint32_t sectors_in_outer_stave = 14;

/// Staves near the beam have finer sensors, cut into more sectors.
uint32_t sectors_in_stave(uint32_t stave) {
  if (stave == 0) return 22;
  return stave == 1 ? 18 : sectors_in_outer_stave;
}

uint32_t sectors_inside(uint32_t stave) {
  uint32_t count = 0;
  for (uint32_t inner = 0; inner < stave; ++inner) count += sectors_in_stave(inner);
  return count;
}

/// Counts up a stave. Of its 16 slots, 5 to 10 hold two sectors each in the inner staves, and only the innermost
/// uses 7 and 8.
std::optional<uint32_t> sector_in_stave(uint32_t stave, uint32_t slot, uint32_t half) {
  if (stave > 0 && (slot == 7 || slot == 8)) return std::nullopt;
  if (slot <= 4) return slot;
  if (slot >= 11) return slot + sectors_in_stave(stave) - 16;
  if (stave >= 2) return slot <= 7 ? slot : slot - 2;
  if (slot <= 7) return 2 * slot - 5 + half;
  return 2 * slot - (stave == 0 ? 4 : 8) - half;
}

}  // namespace

std::optional<uint32_t> ut_sector_at(const UtMounting& mounting) {
  const auto [half, module, face, stave, layer, side] = mounting;
  const uint32_t staves_per_side = ut_staves_per_side(layer);
  if (half > 1 || module > 7 || face > 1 || stave >= staves_per_side || layer > 3 || side > 1) return std::nullopt;
  const auto in_stave = sector_in_stave(stave, 2 * module + 1 - face, half);
  if (!in_stave) return std::nullopt;
  // Rows run through the staves from -x to +x.
  const uint32_t middle = ut_first_sectors[layer] + sectors_inside(staves_per_side);
  return (side == 1 ? middle + sectors_inside(stave) : middle - sectors_inside(stave + 1)) + *in_stave;
}

}  // namespace blau
