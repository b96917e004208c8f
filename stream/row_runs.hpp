#pragma once

#include "stream/table.hpp"

#ifdef BLAU_LANES
#include "stream/cpu/columns.hpp"
#include "stream/stages.hpp"
#endif

namespace blau {

/// As &&, but with no branch, which would keep a test out of a CPU's vectors.
BLAU_DEVICE bool both(bool first, bool second) { return first && second; }

/// The rows that one thread scans in a window of a search: one run of a table, and perhaps a second.
class RowRuns {
public:
  RowRuns() = default;
  BLAU_DEVICE RowRuns(uint32_t first_begin, uint32_t first_size, uint32_t second_begin, uint32_t second_size)
      : begin_(first_begin),
        in_first_(first_size),
        size_(first_size + second_size),
        second_offset_(second_begin - first_size) {}

  BLAU_DEVICE uint32_t size() const { return size_; }

  /// Calls visit(index, row), in order, for the rows of which test(row) holds. A CPU tests whole vectors of neighbours,
  /// so the test must be plain arithmetic, with `both` for &&, and may be shown any row of the event.
  template <class Row>
  BLAU_DEVICE void for_each_passing(const Rows<Row>& rows, const auto& test, auto&& visit) const {
    static_assert(alignof(Row) == 16, "the rows of a window must be alignas(16), to load in few instructions");
#ifdef BLAU_LANES
    if (rows.size() >= cpu::vector_width) return scan_in_vectors(rows, test, visit);
#endif
    if (size_ == 0) return;
    // Each turn asks for the next one's row, so that it need not wait for it.
    uint32_t coming_index = index_at(0);
    Row coming = rows[coming_index];
    BLAU_NO_UNROLL
    for (uint32_t place = 1; place <= size_; ++place) {
      const uint32_t index = coming_index;
      const Row row = coming;
      coming_index = index_at(place);
      if (place < size_) coming = rows[coming_index];
      if (test(row)) visit(index, row);
    }
  }

private:
  BLAU_DEVICE uint32_t index_at(uint32_t place) const { return place + (place < in_first_ ? begin_ : second_offset_); }

#ifdef BLAU_LANES
  /// A bit for each of the rows from `start` on.
  template <class Row>
  BLAU_DEVICE static uint32_t test_vector(const Rows<Row>& rows, uint32_t start, const auto& test) {
    constexpr uint32_t slices = sizeof(Row) / sizeof(cpu::FourWords);
    // Sure that the index cannot wrap, the compiler works out one address for all.
    __builtin_assume(start < 1U << 31);
    alignas(32) uint32_t columns[4 * slices][cpu::vector_width], passed[cpu::vector_width];
    BLAU_UNROLL
    for (uint32_t slice = 0; slice < slices; ++slice) {
      const auto four = cpu::columns_of(
          [&](uint32_t lane) { return bit_cast<std::array<cpu::FourWords, slices>>(rows[start + lane])[slice]; });
      __builtin_memcpy(columns[4 * slice], &four, sizeof four);
    }
    cpu::in_vectors(cpu::vector_width, [&](size_t lane) {
      std::array<uint32_t, 4 * slices> words;
      BLAU_UNROLL
      for (uint32_t word = 0; word < words.size(); ++word) words[word] = columns[word][lane];
      passed[lane] = test(bit_cast<Row>(words)) ? ~0U : 0;
    });
    return cpu::bits_of(passed);
  }

  template <class Row>
  BLAU_DEVICE void scan_in_vectors(const Rows<Row>& rows, const auto& test, auto&& visit) const {
    for (uint32_t place = 0; place < size_;) {
      const uint32_t begin = index_at(place);
      const uint32_t count = min((place < in_first_ ? in_first_ : size_) - place, +cpu::vector_width);
      // The last vector of an event starts early, so that it stays within the rows.
      const uint32_t start = min(begin, rows.size() - cpu::vector_width);
      uint32_t passed = test_vector(rows, start, test);
      for (passed = passed >> (begin - start) & ((1U << count) - 1); passed != 0; passed &= passed - 1) {
        visit(begin + lowest_bit(passed), rows[begin + lowest_bit(passed)]);
      }
      place += count;
    }
  }
#endif

  uint32_t begin_, in_first_, size_, second_offset_;
};

}  // namespace blau
