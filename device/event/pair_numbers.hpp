#pragma once

// Numbers the pairs of a list (0, 1), (0, 2), (1, 2), (0, 3) and so on, so that each can have a thread.

#include "stream/math.hpp"

namespace blau {

struct PairOfItems {
  uint32_t earlier, later;
};

BLAU_DEVICE uint32_t pairs_among(uint32_t items) { return items * (items - 1) / 2; }

BLAU_DEVICE PairOfItems numbered_pair(uint32_t number) {
  // The root is the later item or the one before it, however it rounds.
  uint32_t later = to_int(sqrt(static_cast<float>(2 * number)));
  if (pairs_among(later + 1) <= number) ++later;
  return {number - pairs_among(later), later};
}

}  // namespace blau
