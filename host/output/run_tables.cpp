#include "host/output/run_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "host/output/rate.hpp"

namespace blau {

std::string rate_table(const RunCounts& counts, const std::vector<std::string>& line_names) {
  if (line_names.empty()) return "";
  const std::string any_line = "Inclusive";
  size_t width = any_line.size();
  for (const std::string& name : line_names) width = std::max(width, name.size());

  std::string text = "rate_validator validation:\n";
  const auto row = [&](const std::string& name, uint64_t fired) {
    const Rate rate(fired, counts.events, counts.collision_reuse);
    text += fmt::format("{:<{}} {:6}/{:6}, ({:8.2f} +/- {:8.2f}) kHz\n", name + ":", width + 1, fired, counts.events,
                        rate.hertz / 1000, rate.error / 1000);
  };
  for (size_t line = 0; line < line_names.size(); ++line) row(line_names[line], counts.fired(line));
  row(any_line, counts.selected);
  return text + '\n';
}

std::string counter_table(const RunCounts& counts, const Plan& plan) {
  std::string text;
  const auto add = [&](std::string_view title, const auto& raised) {
    if (raised.empty()) return;
    text += fmt::format("{} in {} events:\n", title, counts.events);
    for (const auto& entry : raised) {
      const auto is_it = [&](const Port* port) { return port != nullptr && port->name == entry.first; };
      const Port* port = *std::find_if(plan.totals.begin(), plan.totals.end(), is_it);
      text += fmt::format("  {:<30}{:>9}  {}\n", entry.first, entry.second, port->meaning);
    }
    text += '\n';
  };
  add("Errors", counts.errors);
  add("Counters", counts.counters);
  return text;
}

std::string profile_table(const RunOutcome& outcome, const Sequence& sequence) {
  const double total = std::accumulate(outcome.step_seconds.begin(), outcome.step_seconds.end(), 0.0);
  if (total == 0) return "";
  std::string text = fmt::format("Time in each algorithm:\n  {:<30}{:>12}{:>9}\n", "Algorithm", "us an event", "Share");
  const auto row = [&](std::string_view name, double seconds) {
    text +=
        fmt::format("  {:<30}{:>12.3f}{:>8.1f}%\n", name, 1e6 * seconds / outcome.all.events, 100 * seconds / total);
  };
  for (size_t step = 0; step < sequence.steps.size(); ++step)
    row(sequence.steps[step].name, outcome.step_seconds[step]);
  row("(all)", total);
  return text + fmt::format("  Batches that overflowed and ran again in halves: {}\n\n", outcome.retries);
}

}  // namespace blau
