#include "host/run/run_counts.hpp"

#include "device/selection/decisions.hpp"
#include "host/selection/compiled_menu.hpp"

namespace blau {

void RunCounts::add(const Results& results) {
  events += results.end() - results.begin();
  for (const Results::Total& total : results.totals()) {
    (total.is_fault ? errors : counters)[std::string(total.name)] += total.count;
  }
  if (!results.has<Decisions>()) return;
  for (uint32_t event = results.begin(); event < results.end(); ++event) {
    const std::vector<uint32_t> numbers = fired_lines(results, event);
    if (numbers.empty()) continue;
    ++selected;
    lines.resize(std::max<size_t>(lines.size(), numbers.back() + 1));
    for (const uint32_t line : numbers) ++lines[line];
  }
}

void RunCounts::add(const RunCounts& other) {
  events += other.events;
  selected += other.selected;
  lines.resize(std::max(lines.size(), other.lines.size()));
  for (size_t line = 0; line < other.lines.size(); ++line) lines[line] += other.lines[line];
  for (const auto& [name, count] : other.errors) errors[name] += count;
  for (const auto& [name, count] : other.counters) counters[name] += count;
}

}  // namespace blau
