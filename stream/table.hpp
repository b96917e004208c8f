#pragma once

// Tables: how algorithms hand data to one another.
//
// A row is a plain struct. A table stores the rows of a whole batch column by column, where a column is a slice of the
// struct as wide as its alignment. So a struct of floats has a column for each member, and an alignas(16) struct of
// four floats is one column that loads in one instruction. Reading a row loads only the columns that are then used.

#include <string_view>
#include <type_traits>
#include <utility>

#include "stream/math.hpp"
#include "stream/span.hpp"

namespace blau {

struct TableInfo {
  std::string_view name;
  /// Room to reserve for each event of a batch: about twice the mean. A batch that needs more is run in parts. So a
  /// table that grows faster than the hits needs more, or it alone makes the parts of busy events too small for a GPU.
  uint32_t typical_rows = 1;
  /// An event with more is too large, and is not reconstructed.
  uint32_t max_rows = 1;
};

/// The base of a table's declaration, which adds `static constexpr TableInfo info`.
template <class RowType>
struct Table {
  using Row = RowType;
  static constexpr bool is_raw = false;
  static_assert(std::is_trivially_copyable_v<Row> && alignof(Row) <= 16);
};

/// The base of a table of 32-bit words that the host fills, and no algorithm produces.
struct RawTable : Table<uint32_t> {
  static constexpr bool is_raw = true;
};

/// The rows of one event within a batch.
struct alignas(8) Range {
  uint32_t begin;
  uint32_t size;
};

/// Where a table lies in a stream's pool.
struct TableStorage {
  void* columns = nullptr;
  Range* ranges = nullptr;
  /// The number of rows that the batch's events have asked for so far.
  uint32_t* claimed = nullptr;
  uint32_t capacity = 0;
};

/// Makes the CUDA compiler hold an address in the pool as it is. It would otherwise add it up again from the table's
/// start at every access, in four instructions instead of one.
template <class T>
BLAU_DEVICE T* held_address(T* address) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// One event's rows of a table, for reading. Indices count from the event's first row.
template <class Row>
class Rows {
public:
  Rows() = default;
  BLAU_DEVICE Rows(const TableStorage& storage, Range range)
      : first_(held_address(static_cast<Cell*>(storage.columns) + range.begin)),
        stride_(storage.capacity),
        size_(range.size) {}

  BLAU_DEVICE uint32_t size() const { return size_; }

  BLAU_DEVICE Row operator[](uint32_t index) const {
    check_bounds(index, size_);
    return load(index, std::make_integer_sequence<uint32_t, columns>());
  }

  /// A table of single numbers as an array.
  BLAU_DEVICE Span<const Row> span() const
    requires std::is_arithmetic_v<Row>
  {
    return {first_, size_};
  }

protected:
  static constexpr uint32_t columns = sizeof(Row) / alignof(Row);
  using Word =
      std::conditional_t<alignof(Row) == 1, uint8_t, std::conditional_t<alignof(Row) == 2, uint16_t, uint32_t>>;
  struct alignas(Row) Slice {
    Word words[alignof(Row) / sizeof(Word)];
  };
  using Cell = std::conditional_t<columns == 1, Row, Slice>;
  struct Cells {
    Cell cells[columns];
  };

  /// A GPU adds 32 bits faster. A CPU's compiler must know that the sum cannot wrap, to load neighbouring rows at once.
  BLAU_DEVICE auto place(uint32_t column, uint32_t index) const {
#ifdef __CUDA_ARCH__
    return column * stride_ + index;
#else
    return size_t{column} * stride_ + index;
#endif
  }

  template <uint32_t... column>
  BLAU_DEVICE Row load(uint32_t index, std::integer_sequence<uint32_t, column...>) const {
    if constexpr (columns == 1) {
      return first_[index];
    } else {
      return bit_cast<Row>(Cells{{first_[place(column, index)]...}});
    }
  }

  template <uint32_t... column>
  BLAU_DEVICE void store(uint32_t index, const Row& row, std::integer_sequence<uint32_t, column...>) const {
    if constexpr (columns == 1) {
      first_[index] = row;
    } else {
      const auto sliced = bit_cast<Cells>(row);
      ((first_[place(column, index)] = sliced.cells[column]), ...);
    }
  }

  Cell* first_ = nullptr;
  uint32_t stride_ = 0;
  uint32_t size_ = 0;
};

/// The rows that an event has claimed, or false if it could not have them. They start with arbitrary content, so set
/// every one, unless the table is a workspace.
template <class Row>
class ClaimedRows : public Rows<Row> {
public:
  using Rows<Row>::Rows;

  BLAU_DEVICE explicit operator bool() const { return this->stride_ != 0; }

  BLAU_DEVICE void set(uint32_t index, const Row& row) const {
    check_bounds(index, this->size_);
    this->store(index, row, std::make_integer_sequence<uint32_t, Rows<Row>::columns>());
  }
};

}  // namespace blau
