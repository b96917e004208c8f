#pragma once

#include "stream/stages.hpp"

namespace blau {

/// For one thread: where an item goes when a few, such as the hits of a bin, are sorted into the rows from `first_row`
/// on. They have the numbers from `begin` to before `end`, and comes_before(number) compares one with it.
///
/// A CPU cannot foresee the end of so short a loop, and compares a whole vector instead. So the comparison must be
/// plain arithmetic on neighbouring values, and may be shown any number below `limit`.
BLAU_DEVICE uint32_t sorted_row(uint32_t first_row, uint32_t begin, uint32_t end, [[maybe_unused]] uint32_t limit,
                                const auto& comes_before) {
#ifdef BLAU_LANES
  if (end - begin <= cpu::vector_width && begin + cpu::vector_width <= limit) [[likely]] {
    alignas(32) uint32_t is_before[cpu::vector_width];
    cpu::in_vectors(cpu::vector_width, [&](size_t lane) { is_before[lane] = comes_before(begin + lane) ? ~0U : 0; });
    return first_row + __builtin_popcount(cpu::bits_of(is_before) & ((1U << (end - begin)) - 1));
  }
#endif
  uint32_t row = first_row;
  BLAU_NO_UNROLL
  for (uint32_t number = begin; number < end; ++number) row += comes_before(number) ? 1 : 0;
  return row;
}

}  // namespace blau
