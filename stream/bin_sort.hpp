#pragma once

#include "stream/group.hpp"
#include "stream/sorted_row.hpp"

namespace blau {

/// Sorts at most 65,535 items by 32-bit keys, and gives the table from bin to first item that lets a search look hits
/// up. A key's bin is `key >> shift`. Equal keys keep the items' order. It is quick while bins hold a few items each,
/// and takes no more than n log(n)^2 steps if a noisy sensor puts them all in one.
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
        is_crowded_(scratch.take<uint32_t>(1)),
        shift_(shift) {}

  Span<uint32_t> keys;

  /// Fills the histogram, and returns the number of items that are not skipped.
  BLAU_DEVICE uint32_t count(auto& group) const {
    // Bin b is counted at b + 1. Handing out its places then moves that entry up to the start of bin b + 1.
    group.fill(first_, 0);
    group.fill(is_crowded_, 0);
    for_each_key(group, [&](uint32_t /*item*/, uint32_t bin) {
      if (atomic_increment(first_, bin + 1) == most_compared) atomic_or(is_crowded_[0], 1);
    });
    const uint32_t total = group.prefix_sums(first_);
    for_each_key(group, [&](uint32_t item, uint32_t bin) { members_[atomic_increment(first_, bin + 1)] = item; });
    if (is_crowded_[0] != 0) sort_members(group, total);
    return total;
  }

  /// After count(): the sorted position of the first item in a bin. One bin past the last gives the total.
  BLAU_DEVICE uint32_t first(uint32_t bin) const { return first_[bin]; }

  /// Calls store(item, position) for each item that is not skipped.
  BLAU_DEVICE void place(auto& group, auto&& store) const {
    const uint32_t total = first_[first_.size() - 1];
#ifdef BLAU_LANES
    // In the members' order a bin's keys lie side by side, and load as one vector.
    uint32_t ordered[1 << 16];
    for (uint32_t slot = 0; slot < total; ++slot) ordered[slot] = keys[members_[slot]];
    const auto key_at = [&](uint32_t slot) { return ordered[slot]; };
#else
    const auto key_at = [&](uint32_t slot) { return keys[members_[slot]]; };
#endif
    group.for_each(total, [&](uint32_t slot) { store(members_[slot], position_of(slot, total, key_at)); });
  }

private:
  /// In a bin of up to so many, each item finds its place by comparing itself with all the others.
  static constexpr uint32_t most_compared = 256;

  BLAU_DEVICE uint64_t rank_of(uint32_t item) const { return uint64_t{keys[item]} << 32 | item; }

  BLAU_DEVICE uint32_t position_of(uint32_t slot, uint32_t total, const auto& key_at) const {
    const auto rank_at = [&](uint32_t at) { return uint64_t{key_at(at)} << 32 | members_[at]; };
    const uint64_t rank = rank_at(slot);
    const uint32_t bin = static_cast<uint32_t>(rank >> 32) >> shift_;
    const uint32_t begin = first_[bin], end = first_[bin + 1];
    if (end - begin > most_compared) return slot;
    return sorted_row(begin, begin, end, total, [&](uint32_t other) { return rank_at(other) < rank; });
  }

  /// The network of a group's sort(), for keys that lie elsewhere.
  BLAU_DEVICE void sort_members(auto& group, uint32_t total) const {
    BLAU_NO_UNROLL
    for (uint32_t run = 2; run / 2 < total; run *= 2) {
      BLAU_NO_UNROLL
      for (uint32_t distance = run / 2; distance > 0; distance /= 2) {
        group.for_each(total, [&](uint32_t low) {
          const uint32_t high = low ^ (distance == run / 2 ? run - 1 : distance);
          if (high <= low || high >= total) return;
          const uint16_t first = members_[low], second = members_[high];
          if (rank_of(first) < rank_of(second)) return;
          members_[low] = second;
          members_[high] = first;
        });
      }
    }
  }

  BLAU_DEVICE void for_each_key(auto& group, auto&& visit) const {
    group.for_each(keys.size(), [&](uint32_t item) {
      if (keys[item] != skip) visit(item, keys[item] >> shift_);
    });
  }

  Span<uint16_t> first_;
  Span<uint16_t> members_;
  Span<uint32_t> is_crowded_;
  uint32_t shift_;
};

}  // namespace blau
