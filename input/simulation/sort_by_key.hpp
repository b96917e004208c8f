#pragma once

#include <array>
#include <numeric>
#include <vector>

#include "stream/portable.hpp"

namespace blau::simulated {

/// A stable radix sort by a 32-bit key. On an event's signals it is five times as fast as std::sort.
template <class Item, class Key>
void sort_by_key(std::vector<Item>& items, Key key_of) {
  constexpr uint32_t digit_bits = 12, digit_mask = (1U << digit_bits) - 1;
  uint32_t varying = 0;
  for (const Item& item : items) varying |= key_of(item) ^ key_of(items.front());
  std::vector<Item> sorted(items.size());
  for (uint32_t shift = 0; shift < 32 && varying >> shift != 0; shift += digit_bits) {
    std::array<uint32_t, digit_mask + 1> places{};
    for (const Item& item : items) ++places[key_of(item) >> shift & digit_mask];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const Item& item : items) sorted[places[key_of(item) >> shift & digit_mask]++] = item;
    items.swap(sorted);
  }
}

}  // namespace blau::simulated
