#pragma once

#include "device/event/units.hpp"
#include "stream/math.hpp"

namespace blau {

/// A track that does not bend at all is given the beams' momentum.
BLAU_DEVICE float momentum_from(float q_over_p) {
  constexpr float highest_momentum = 7000 * GeV;
  return 1 / max(abs(q_over_p), 1 / highest_momentum);
}

}  // namespace blau
