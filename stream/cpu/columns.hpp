#pragma once

// Turns eight rows of four words into four vectors of eight. A compiler takes twice as many instructions by itself.

#include <array>
#include <cstdint>

namespace blau::cpu {

using FourWords = uint32_t __attribute__((vector_size(16)));
using EightWords = uint32_t __attribute__((vector_size(32)));

/// Vector n has word n of row_of(0) to row_of(7), which give FourWords.
[[gnu::always_inline]] inline std::array<EightWords, 4> columns_of(const auto& row_of) {
  const auto two_rows = [&](uint32_t lane) {
    return EightWords(__builtin_shufflevector(row_of(lane), row_of(lane + 4), 0, 1, 2, 3, 4, 5, 6, 7));
  };
  const auto weave_words = [](EightWords left, EightWords right) {
    return std::array<EightWords, 2>{__builtin_shufflevector(left, right, 0, 8, 1, 9, 4, 12, 5, 13),
                                     __builtin_shufflevector(left, right, 2, 10, 3, 11, 6, 14, 7, 15)};
  };
  const auto [early_left, late_left] = weave_words(two_rows(0), two_rows(2));
  const auto [early_right, late_right] = weave_words(two_rows(1), two_rows(3));
  const auto [first, second] = weave_words(early_left, early_right);
  const auto [third, fourth] = weave_words(late_left, late_right);
  return {first, second, third, fourth};
}

}  // namespace blau::cpu
