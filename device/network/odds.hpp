#pragma once

#include "stream/math.hpp"

namespace blau {

/// What a network's probability becomes if its answer is known to be `factor` times likelier than in its training.
BLAU_DEVICE float with_odds_times(float factor, float probability) {
  return min(1.F, factor * probability * fast_reciprocal(fma(factor - 1, probability, 1.F)));
}

}  // namespace blau
