#include "host/run/run_counts.hpp"

#include <algorithm>

#include "host/output/kept_record.hpp"
#include "host/run/sums.hpp"

namespace blau {
namespace {

void add_cells(HistogramCounts& histogram, const auto& cells) {
  std::ranges::transform(histogram.cells, cells, histogram.cells.begin(), std::plus());
}

}  // namespace

void HistogramCounts::merge(const HistogramCounts& other) {
  if (cells.empty()) {
    *this = other;
  } else {
    add_cells(*this, other.cells);
  }
}

HistogramCounts empty_histogram(const Port& port) {
  return {std::string(port.unit), port.lowest, port.highest, std::vector<uint64_t>(Histogram::cells_for(port.bins))};
}

void RunCounts::add(const Results& results, const CompiledMenu* menu, std::span<const uint32_t> detector_bytes) {
  events += results.end() - results.begin();
  ++batches;
  for (const Results::Total& total : results.totals()) {
    (total.is_fault ? errors : counters)[std::string(total.name)] += total.count;
  }
  for (const auto& [port, cells] : results.histograms()) {
    HistogramCounts& histogram = histograms[std::string(port->name)];
    if (histogram.cells.empty()) histogram = empty_histogram(*port);
    add_cells(histogram, cells);
  }
  if (menu == nullptr || !results.has<Decisions>()) return;
  const uint64_t added_bytes = fixed_record_bytes(*menu);
  const auto is_physics = [menu](uint32_t line) { return menu->is_physics_line(line); };
  for (uint32_t event = results.begin(); event < results.end(); ++event) {
    const std::vector<uint32_t> numbers = fired_lines(results, event);
    if (numbers.empty()) continue;
    const uint64_t words = (detector_bytes[event] + added_bytes) / 4;
    const auto keep = [&](KeptEvents& kept, size_t own_lines) {
      if (own_lines > 0) add_to(kept, {1, own_lines == numbers.size() ? 1U : 0U, words, words * words});
    };
    keep(selected, numbers.size());
    keep(physics, std::count_if(numbers.begin(), numbers.end(), is_physics));
    lines.resize(std::max<size_t>(lines.size(), numbers.back() + 1));
    for (const uint32_t line : numbers) keep(lines[line], 1);
  }
}

void RunCounts::add(const RunCounts& other) { add_sums(*this, other); }

}  // namespace blau
