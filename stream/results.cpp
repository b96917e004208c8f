#include "stream/results.hpp"

#include <algorithm>

namespace blau {

EventStatus Results::status(uint32_t event) const {
  check_bounds(event - begin(), end() - begin());
  return reinterpret_cast<const EventStatus*>(control_ + plan_.statuses)[event];
}

std::vector<std::string_view> Results::errors(uint32_t event) const {
  std::vector<std::string_view> names;
  for (uint64_t faults = status(event).faults; faults != 0; faults &= faults - 1) {
    names.push_back(plan_.totals[std::countr_zero(faults)]->name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<Results::Total> Results::totals() const {
  std::vector<Total> raised;
  for (size_t total = 0; total < plan_.totals.size(); ++total) {
    const uint32_t count = state().totals[total];
    if (count != 0) raised.push_back({plan_.totals[total]->name, total < max_faults, count});
  }
  return raised;
}

std::vector<Results::FilledHistogram> Results::histograms() const {
  std::vector<FilledHistogram> filled;
  for (const auto& [port, cells] : plan_.histograms) {
    filled.push_back({port, {reinterpret_cast<const uint32_t*>(control_ + cells), Histogram::cells_for(port->bins)}});
  }
  return filled;
}

TableStorage Results::storage(std::string_view name, std::string_view type) const {
  const PlannedTable* table = plan_.find(name);
  if (table == nullptr || !table->is_kept || table->port->table.name != type) return {};
  return {.columns = control_ + (is_mirror_ ? table->mirrored_columns : table->columns),
          .ranges = reinterpret_cast<Range*>(control_ + table->ranges),
          .capacity = table->capacity};
}

}  // namespace blau
