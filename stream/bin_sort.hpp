#pragma once

#include "stream/group.hpp"

namespace blau {

/// Sorts at most 65,535 items by 32-bit keys, and gives the table from bin to first item that lets a search look hits
/// up. A key's bin is `key >> shift`. Equal keys keep the items' order. It is quick while bins hold a few items each.
///
/// Set a key for every item, call count(), claim the rows, and call place().
class BinSort {
public:
  /// The key of an item that is to be left out.
  static constexpr uint32_t skip = ~0U;

  BLAU_DEVICE BinSort(Scratch& scratch, uint32_t items, uint32_t bins, uint32_t shift)
      : keys(scratch.take<uint32_t>(items)),
        first_(scratch.take<uint16_t>(bins + 2)),
        members_(scratch.take<uint16_t>(items)),
        shift_(shift) {}

  Span<uint32_t> keys;

  /// Fills the histogram, and returns the number of items that are not skipped.
  BLAU_DEVICE uint32_t count(auto& group) const {
    // Bin b is counted at b + 1. Handing out its places then moves that entry up to the start of bin b + 1.
    group.fill(first_, 0);
    for_each_key(group, [&](uint32_t /*item*/, uint32_t bin) { atomic_increment(first_, bin + 1); });
    const uint32_t total = group.prefix_sums(first_);
    for_each_key(group, [&](uint32_t item, uint32_t bin) { members_[atomic_increment(first_, bin + 1)] = item; });
    return total;
  }

  /// After count(): the sorted position of the first item in a bin. One bin past the last gives the total.
  BLAU_DEVICE uint32_t first(uint32_t bin) const { return first_[bin]; }

  /// Calls store(item, position) for each item that is not skipped.
  BLAU_DEVICE void place(auto& group, auto&& store) const {
    group.for_each(first_[first_.size() - 1], [&](uint32_t slot) {
      const uint32_t item = members_[slot];
      const uint32_t key = keys[item];
      const uint32_t begin = first_[key >> shift_];
      const uint32_t end = first_[(key >> shift_) + 1];
      uint32_t position = begin;
      BLAU_NO_UNROLL
      for (uint32_t other_slot = begin; other_slot < end; ++other_slot) {
        const uint32_t other = members_[other_slot];
        position += (uint64_t{keys[other]} << 32 | other) < (uint64_t{key} << 32 | item) ? 1 : 0;
      }
      store(item, position);
    });
  }

private:
  BLAU_DEVICE void for_each_key(auto& group, auto&& visit) const {
    group.for_each(keys.size(), [&](uint32_t item) {
      if (keys[item] != skip) visit(item, keys[item] >> shift_);
    });
  }

  Span<uint16_t> first_;
  Span<uint16_t> members_;
  uint32_t shift_;
};

}  // namespace blau
