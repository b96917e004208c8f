#pragma once

// Scans windows of a table, as a search does.

#include "stream/algorithm.hpp"
#include "stream/row_runs.hpp"

namespace blau {

/// The values of the rows, and then the four numbers of a RowRuns.
struct RawWindow : RawTable {
  static constexpr TableInfo info{.name = "raw_window", .typical_rows = 100, .max_rows = 100};
};

/// It has two slices, so that the test reads from both.
struct alignas(16) WideRow {
  std::array<uint32_t, 8> words;
};

struct WideRows : Table<WideRow> {
  static constexpr TableInfo info{.name = "wide_rows", .typical_rows = 100, .max_rows = 100};
};

/// The index and the value of each row that was visited, and then zeros.
struct Visits : Table<uint32_t> {
  static constexpr TableInfo info{.name = "visits", .typical_rows = 400, .max_rows = 400};
};

struct ScanWindow : Algorithm {
  static constexpr const char* name = "scan_window";
  static constexpr const char* purpose = "Lists the rows of a window whose values are odd and over 10";

  Input<RawWindow> raw;
  Workspace<WideRows> wide_rows;
  Output<Visits> visits;

  BLAU_DEVICE void run(auto& group) const {
    const auto words = raw.of(group);
    const uint32_t count = words.size() - 4;
    const auto rows = wide_rows.claim(group, count);
    if (!rows) return;
    const auto listed = visits.claim(group, 4 * count);
    if (!listed) return;
    group.for_each(count, [&](uint32_t row) { rows.set(row, {{0, words[row] % 2, 0, 0, 0, 0, words[row], 0}}); });
    group.for_each(listed.size(), [&](uint32_t place) { listed.set(place, 0); });
    group.once([&] {
      const auto test = [](const WideRow& row) { return both(row.words[1] == 1, row.words[6] > 10); };
      uint32_t place = 0;
      RowRuns(words[count], words[count + 1], words[count + 2], words[count + 3])
          .for_each_passing(rows, test, [&](uint32_t index, const WideRow& row) {
            listed.set(place++, index);
            listed.set(place++, row.words[6]);
          });
    });
  }
};

}  // namespace blau
