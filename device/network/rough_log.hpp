#pragma once

#include "stream/math.hpp"

namespace blau {

/// The natural logarithm of a positive number to within 0.03, read from its exponent and mantissa. It costs two
/// instructions, and is good enough for a score or for a network's input.
BLAU_DEVICE float rough_log(float x) {
  constexpr float ln2 = 0.69314718F;
  return fma(static_cast<float>(bit_cast<int32_t>(x)), ln2 / (1 << 23), -126.957F * ln2);
}

}  // namespace blau
