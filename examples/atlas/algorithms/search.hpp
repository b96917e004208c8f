#pragma once

#include "stream/portable.hpp"

namespace blau::inline atlas {

/// The first item from `begin` on for which is_before(item) fails, or `end`. It must fail for all later ones too.
BLAU_DEVICE uint32_t first_not_before(uint32_t begin, uint32_t end, const auto& is_before) {
  BLAU_NO_UNROLL
  while (begin < end) {
    const uint32_t middle = (begin + end) / 2;
    const bool is_later = is_before(middle);
    begin = is_later ? middle + 1 : begin;
    end = is_later ? end : middle;
  }
  return begin;
}

}  // namespace blau::inline atlas
