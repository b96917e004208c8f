#pragma once

#include "stream/group.hpp"

namespace blau {

/// A bit of scratch for each item, which any thread may set. Do not set and test in the same operation.
class Flags {
public:
  BLAU_DEVICE Flags(Scratch& scratch, uint32_t items) : words_(scratch.take<uint32_t>(items / 32 + 2)) {}

  BLAU_DEVICE void clear(auto& group) const { group.fill(words_, 0); }
  BLAU_DEVICE void set(uint32_t item) const { atomic_or(words_[item / 32], 1U << item % 32); }
  BLAU_DEVICE bool operator[](uint32_t item) const { return bit_field(words_[item / 32], item % 32, 1) != 0; }

  /// The flags of the 32 items from `first` on, lowest bit first. Those past the last item are clear.
  BLAU_DEVICE uint32_t from(uint32_t first) const { return bits_from(words_[first / 32], first); }

private:
  Span<uint32_t> words_;
};

}  // namespace blau
