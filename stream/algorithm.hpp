#pragma once

// What an algorithm is made of. docs/algorithms.md walks through one.
//
// An algorithm is a struct that derives from Algorithm. Its data members are the ports below and nothing else; the
// framework finds them, fills them in, and calls `run(group)` once for each event.

#include <array>
#include <string_view>

#include "stream/group.hpp"

namespace blau {

/// An algorithm adds its `name` and `purpose`, and may restate these defaults.
struct Algorithm {
  /// GPU threads that serve one event: a multiple of 32.
  static constexpr uint32_t threads = 128;
  /// Shared memory for with_scratch on the GPU. An event that needs more takes a slower path to the same result.
  static constexpr uint32_t scratch_bytes = 0;
  /// Limits the registers of a GPU thread, so that this many groups fit on a multiprocessor.
  static constexpr uint32_t groups_per_multiprocessor = 1;
  /// Run for filtered and too large events too. Their tables may then be empty or disagree with one another.
  static constexpr bool sees_stopped_events = false;
  /// Says that `run` does nothing if its inputs are empty. A batch that lacks the raw data then leaves it out.
  static constexpr bool is_idle_without_input = false;
};

/// A data member of an algorithm, as the planner, the configuration and `blau list` see it.
struct Port {
  enum class Kind {
    input,
    optional_input,
    output,
    shared_output,
    workspace,
    condition,
    parameter,
    fault,
    counter,
    histogram
  };
  enum class Type { real, integer, boolean };

  Kind kind = Kind::input;
  std::string_view name;
  std::string_view meaning;

  // Tables.
  TableInfo table;
  bool is_raw = false;
  uint32_t row_bytes = 0;
  uint32_t column_bytes = 0;

  // Parameters. A histogram has the unit and the limits too.
  Type type = Type::real;
  std::string_view unit;
  double default_value = 0, lowest = 0, highest = 0;

  uint32_t bins = 0;

  constexpr bool reads() const { return kind == Kind::input || kind == Kind::optional_input; }
  constexpr bool writes() const { return kind == Kind::output || kind == Kind::shared_output; }
};

/// What the framework gives a port. Each kind takes its own member.
struct Binding {
  TableStorage table;
  const void* condition = nullptr;
  double value = 0;
  uint32_t total = 0;
  uint32_t* cells = nullptr;
};

template <class TableType, Port::Kind kind>
class TablePort {
public:
  using Row = typename TableType::Row;

  constexpr Port describe() const {
    return {.kind = kind,
            .name = TableType::info.name,
            .table = TableType::info,
            .is_raw = TableType::is_raw,
            .row_bytes = sizeof(Row),
            .column_bytes = alignof(Row)};
  }
  void bind(const Binding& binding) { storage_ = binding.table; }

  /// False for an optional input that nothing in the sequence produces.
  BLAU_DEVICE bool exists() const { return storage_.ranges != nullptr; }

  /// The rows of the group's event.
  BLAU_DEVICE Rows<Row> of(const auto& group) const {
    if constexpr (kind == Port::Kind::optional_input) {
      if (!exists()) return {};
    }
    const Range range = storage_.ranges[group.event().index()];
    if (TableType::is_raw && range.size == too_large_input.size) return {};
    return {storage_, range};
  }

  /// Gives the event its rows, once. If the result is false the event has stopped, and the kernel must return.
  /// An event that claims nothing has no rows.
  BLAU_DEVICE ClaimedRows<Row> claim(auto& group, uint32_t rows) const {
    static_assert(kind != Port::Kind::input && kind != Port::Kind::optional_input, "an input cannot be claimed");
    constexpr uint32_t max_rows = TableType::info.max_rows;
    const uint32_t begin = group.share([&] {
      const uint32_t reserved = group.event().reserve(storage_, rows, max_rows);
      if (reserved != EventHandle::refused) storage_.ranges[group.event().index()] = {reserved, rows};
      return reserved;
    });
    if (begin == EventHandle::refused) return {};
    return {storage_, Range{begin, rows}};
  }

private:
  TableStorage storage_;
};

template <class TableType>
using Input = TablePort<TableType, Port::Kind::input>;

/// Empty in a sequence where nothing produces it.
template <class TableType>
using OptionalInput = TablePort<TableType, Port::Kind::optional_input>;

template <class TableType>
using Output = TablePort<TableType, Port::Kind::output>;

/// A table with alternative producers, of which at most one may claim rows for any event.
template <class TableType>
using SharedOutput = TablePort<TableType, Port::Kind::shared_output>;

/// Large and slow scratch, claimed like an output. Each step has its own, and nothing else can name it.
template <class TableType>
using Workspace = TablePort<TableType, Port::Kind::workspace>;

/// Constants that all events share: a trivially copyable struct without pointers, which has a static `name`.
template <class Constants>
class Condition {
public:
  constexpr Port describe() const { return {.kind = Port::Kind::condition, .name = Constants::name}; }
  void bind(const Binding& binding) { constants_ = static_cast<const Constants*>(binding.condition); }

  BLAU_DEVICE const Constants& operator*() const { return *constants_; }
  BLAU_DEVICE const Constants* operator->() const { return constants_; }

private:
  const Constants* constants_ = nullptr;
};

/// A float, int32_t, uint32_t or bool that users can set. Values outside `lowest` to `highest` are refused.
template <class T>
class Parameter {
public:
  constexpr Parameter(const char* name, T default_value, const char* unit, const char* meaning,
                      T lowest = std::numeric_limits<T>::lowest(), T highest = std::numeric_limits<T>::max())
      : value_(default_value), lowest_(lowest), highest_(highest), name_(name), unit_(unit), meaning_(meaning) {}

  constexpr Port describe() const {
    constexpr auto whole = std::is_same_v<T, bool> ? Port::Type::boolean : Port::Type::integer;
    return {.kind = Port::Kind::parameter,
            .name = name_,
            .meaning = meaning_,
            .type = std::is_floating_point_v<T> ? Port::Type::real : whole,
            .unit = unit_,
            .default_value = static_cast<double>(value_),
            .lowest = static_cast<double>(lowest_),
            .highest = static_cast<double>(highest_)};
  }
  void bind(const Binding& binding) { value_ = static_cast<T>(binding.value); }

  BLAU_DEVICE operator T() const { return value_; }
  BLAU_DEVICE T operator*() const { return value_; }

private:
  T value_, lowest_, highest_;
  const char *name_, *unit_, *meaning_;
};

template <Port::Kind kind>
class Tally {
public:
  constexpr Tally(const char* name, const char* meaning) : name_(name), meaning_(meaning) {}

  constexpr Port describe() const { return {.kind = kind, .name = name_, .meaning = meaning_}; }
  void bind(const Binding& binding) { total_ = binding.total; }

  /// Counts once for each thread that calls it, so call it inside an operation such as for_each or once.
  BLAU_DEVICE void raise(const auto& group, uint32_t times = 1) const {
    if (times != 0) group.event().count(total_, times);
  }

private:
  uint32_t total_ = 0;
  const char *name_, *meaning_;
};

/// Counts a kind of damage to the data, and lists it among the event's errors.
using Fault = Tally<Port::Kind::fault>;

/// Counts something that is no error, such as a search that met its limit.
using Counter = Tally<Port::Kind::counter>;

/// Counts values in even bins from `lowest` to `highest`, and those below and above. For whole numbers, put the edges
/// at halves. Ports of one name share their counts, which must stay below 2^32 in a batch.
class Histogram {
public:
  static constexpr uint32_t max_bins = 10000;
  /// One for what lies below, then the bins, then one for what lies above.
  static constexpr uint32_t cells_for(uint32_t bins) { return bins + 2; }

  constexpr Histogram(const char* name, const char* unit, const char* meaning, uint32_t bins, float lowest,
                      float highest)
      : bins_(bins), lowest_(lowest), highest_(highest), name_(name), unit_(unit), meaning_(meaning) {}

  constexpr Port describe() const {
    return {.kind = Port::Kind::histogram,
            .name = name_,
            .meaning = meaning_,
            .unit = unit_,
            .lowest = lowest_,
            .highest = highest_,
            .bins = bins_};
  }
  void bind(const Binding& binding) {
    cells_ = binding.cells;
    bins_per_unit_ = static_cast<float>(bins_) / (highest_ - lowest_);
  }

  /// Counts once for each thread that calls it, so call it inside an operation. NaN counts as below.
  BLAU_DEVICE void fill(float value, uint32_t times = 1) const {
    if (times != 0) atomic_add(cells_[to_bin(fma(value - lowest_, bins_per_unit_, 1), cells_for(bins_))], times);
  }

private:
  uint32_t* cells_ = nullptr;
  uint32_t bins_;
  float lowest_, highest_, bins_per_unit_ = 0;
  const char *name_, *unit_, *meaning_;
};

}  // namespace blau
