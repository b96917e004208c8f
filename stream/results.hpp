#pragma once

#include <string_view>
#include <vector>

#include "stream/plan.hpp"

namespace blau {

/// What came back for the events begin() to end() of a batch. It lasts until its stream runs again.
class Results {
public:
  struct Total {
    std::string_view name;
    bool is_fault;
    uint32_t count;
  };

  struct FilledHistogram {
    const Port* port;
    /// What lies below, then the bins, then what lies above.
    std::span<const uint32_t> cells;
  };

  /// `control` is the reported part of the control block. It and the kept tables lie in the pool, or in its mirror.
  Results(const Plan& plan, std::byte* control, bool is_mirror)
      : plan_(plan), control_(control), is_mirror_(is_mirror) {}

  uint32_t begin() const { return state().first_event; }
  uint32_t end() const { return state().first_event + state().events; }
  bool overflowed() const { return state().overflowed != 0; }

  EventStatus status(uint32_t event) const;
  /// The names of the faults that an event raised, in alphabetical order.
  std::vector<std::string_view> errors(uint32_t event) const;
  /// The faults and counters that these events raised.
  std::vector<Total> totals() const;
  /// All of the sequence's, with what these events put in them.
  std::vector<FilledHistogram> histograms() const;

  /// Whether the sequence makes the table, and it was asked for.
  template <class TableType>
  bool has(std::string_view name = TableType::info.name) const {
    return storage(name, TableType::info.name).ranges != nullptr;
  }

  /// Empty unless has<TableType>(). The tables of a stopped event may disagree with one another.
  template <class TableType>
  Rows<typename TableType::Row> rows(uint32_t event, std::string_view name = TableType::info.name) const {
    check_bounds(event - begin(), end() - begin());
    const TableStorage table = storage(name, TableType::info.name);
    if (table.ranges == nullptr) return {};
    return {table, table.ranges[event]};
  }

private:
  const BatchState& state() const { return *reinterpret_cast<const BatchState*>(control_); }
  TableStorage storage(std::string_view name, std::string_view type) const;

  const Plan& plan_;
  std::byte* control_;
  bool is_mirror_;
};

}  // namespace blau
