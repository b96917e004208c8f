#pragma once

// Algorithms on lists of numbers, which exercise the framework with no detector.

#include "stream/algorithm.hpp"
#include "stream/bin_sort.hpp"
#include "stream/tasks.hpp"

namespace blau {

struct RawNumbers : RawTable {
  static constexpr TableInfo info{.name = "raw_numbers", .typical_rows = 4000, .max_rows = 4000};
};

struct Number {
  uint32_t value;
  uint16_t place, last_digit;
  float half;
};

/// Far too small for its typical event, so that batches overflow.
struct Numbers : Table<Number> {
  static constexpr TableInfo info{.name = "numbers", .typical_rows = 10, .max_rows = 3000};
};

struct SortedNumbers : Table<uint32_t> {
  static constexpr TableInfo info{.name = "sorted_numbers", .typical_rows = 3000, .max_rows = 3000};
};

struct Statistic {
  uint32_t count, smallest, distinct_digits, weighted_offsets;
  float narrow_sum, wide_sum;
};

struct Statistics : Table<Statistic> {
  static constexpr TableInfo info{.name = "statistics"};
};

struct KeepMultiples : Algorithm {
  static constexpr const char* name = "keep_multiples";
  static constexpr const char* purpose = "Keeps the multiples of a number";
  static constexpr bool is_idle_without_input = true;

  Input<RawNumbers> raw;
  Output<Numbers> numbers;
  Parameter<uint32_t> divisor{"divisor", 1, "", "what the numbers must be multiples of", 1, 100};
  Fault zero{"zero", "a number is zero"};
  Counter dropped{"dropped", "numbers that are not multiples"};
  Histogram sizes{"sizes", "", "the numbers, multiples or not", 10, 49.5F, 249.5F};

  BLAU_DEVICE void run(auto& group) const {
    const auto values = raw.of(group);
    const auto passes = [&](uint32_t item) { return values[item] % divisor == 0; };
    group.for_each(values.size(), [&](uint32_t item) {
      if (values[item] == 0) zero.raise(group);
      if (!passes(item)) dropped.raise(group);
      sizes.fill(static_cast<float>(values[item]));
    });
    const auto kept = numbers.claim(group, group.count(values.size(), passes));
    if (!kept) return;
    group.append(values.size(), passes, [&](uint32_t item, uint32_t slot) {
      const uint32_t value = values[item];
      kept.set(slot,
               {value, static_cast<uint16_t>(item), static_cast<uint16_t>(value % 10), static_cast<float>(value) / 2});
    });
  }
};

struct SortNumbers : Algorithm {
  static constexpr const char* name = "sort_numbers";
  static constexpr const char* purpose = "Sorts the numbers";
  /// Enough for some of the tests' events, so that a GPU takes both paths.
  static constexpr uint32_t scratch_bytes = 6000;
  static constexpr bool is_idle_without_input = true;

  Input<Numbers> numbers;
  Output<SortedNumbers> sorted_numbers;
  Parameter<bool> use_bins{"use_bins", true, "", "sort with BinSort, not with the network"};

  BLAU_DEVICE void run(auto& group) const {
    const auto rows = numbers.of(group);
    const auto sorted = sorted_numbers.claim(group, rows.size());
    if (!sorted) return;
    const auto layout = [&](Scratch& scratch) { return BinSort(scratch, rows.size(), 256, 12); };
    group.with_scratch(layout, [&](const auto& sort) {
      group.for_each(rows.size(), [&](uint32_t item) { sort.keys[item] = rows[item].value; });
      if (use_bins) {
        sort.count(group);
        sort.place(group, [&](uint32_t item, uint32_t position) { sorted.set(position, sort.keys[item]); });
      } else {
        group.sort(sort.keys);
        group.for_each(rows.size(), [&](uint32_t item) { sorted.set(item, sort.keys[item]); });
      }
    });
  }
};

struct Summarise : Algorithm {
  static constexpr const char* name = "summarise";
  static constexpr const char* purpose = "Makes statistics of the numbers";
  static constexpr uint32_t threads = 96;
  static constexpr bool sees_stopped_events = true;

  OptionalInput<Numbers> numbers;
  Output<Statistics> statistics;

  struct Work {
    uint32_t digits, weighted_offsets, staged;
    float narrow_sum, wide_sum;
    uint32_t tasks[128];
  };

  BLAU_DEVICE void run(auto& group) const {
    const auto rows = numbers.of(group);
    // Thirds are not exact, so the order of a sum shows in its bits.
    const auto third = [&](uint32_t item) { return rows[item].half / 1.5F; };
    Work& work = group.fixed_scratch(Type<Work>{});
    group.once([&] { work = {}; });
    group.for_each(Tiles<4>{}, 1, [&](auto& tile, uint32_t /*only*/) {
      const float sum = tile.sum(rows.size(), third);
      tile.once([&] { work.narrow_sum = sum; });
      tile.scan(
          rows.size(), [&](uint32_t item) -> uint32_t { return rows[item].last_digit; },
          [&](uint32_t item, uint32_t offset) { atomic_add(work.weighted_offsets, rows[item].place * offset); });
    });
    group.for_each(Tiles<32>{}, 1, [&](auto& tile, uint32_t /*only*/) {
      const float sum = tile.sum(rows.size(), third);
      tile.once([&] { work.wide_sum = sum; });
    });
    // The room is enough for some of the tests' events.
    for_each_task(
        group, Span<uint32_t>(work.tasks, 128), rows.size(),
        [&](uint32_t item, const auto& queue) { queue.add(uint32_t{rows[item].last_digit}); },
        [&](uint32_t digit) { atomic_or(work.digits, 1U << digit); });
    // Every item must reach the last stage once, with its own state.
    struct Staged {
      uint32_t value, digit;
    };
    const auto read = [&](uint32_t item, Staged& state) { state.value = rows[item].value; };
    const auto divide = [](uint32_t /*item*/, Staged& state) { state.digit = state.value % 10; };
    group.for_each_in_stages(Type<Staged>{}, rows.size(), read, InLanes{divide}, [&](uint32_t item, Staged state) {
      atomic_add(work.staged, state.digit == rows[item].last_digit ? 1 : 0);
    });
    const uint32_t smallest = group.best_of(rows.size(), [&](uint32_t item) { return rows[item].value; });
    const auto row = statistics.claim(group, 1);
    if (!row) return;
    group.once([&] {
      row.set(0,
              {work.staged, smallest, count_ones(work.digits), work.weighted_offsets, work.narrow_sum, work.wide_sum});
    });
  }
};

}  // namespace blau
