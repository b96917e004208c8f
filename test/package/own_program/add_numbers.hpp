#pragma once

#include "stream/algorithm.hpp"

namespace blau {

struct RawNumbers : RawTable {
  static constexpr TableInfo info{.name = "raw_numbers", .typical_rows = 100, .max_rows = 1000};
};

struct Sums : Table<uint32_t> {
  static constexpr TableInfo info{.name = "sums"};
};

struct AddNumbers : Algorithm {
  static constexpr const char* name = "add_numbers";
  static constexpr const char* purpose = "Adds up an event's words";

  Input<RawNumbers> raw_numbers;
  Output<Sums> sums;

  BLAU_DEVICE void run(auto& group) const {
    const auto numbers = raw_numbers.of(group);
    const uint32_t total = group.sum(numbers.size(), [&](uint32_t row) { return numbers[row]; });
    const auto sum = sums.claim(group, 1);
    if (sum) group.once([&] { sum.set(0, total); });
  }
};

}  // namespace blau
