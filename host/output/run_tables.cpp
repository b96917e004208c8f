#include "host/output/run_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "host/output/rate.hpp"
#include "host/selection/compiled_menu.hpp"

namespace blau {

std::string rate_table(const RunCounts& counts, const CompiledMenu& menu) {
  if (menu.line_names.empty()) return "";
  const std::string physics_lines = "Physics lines";
  size_t width = physics_lines.size();
  for (const std::string& name : menu.line_names) width = std::max(width, name.size());

  const auto rate_text = [&](const std::string& name, const KeptEvents& kept) {
    const Rate rate = event_rate(kept.events, counts);
    return fmt::format("{:<{}} {:6}/{:6}, ({:8.2f} +/- {:8.2f}) kHz", name + ":", width + 1, kept.events, counts.events,
                       rate.value / 1000, rate.error / 1000);
  };
  const auto row = [&](const std::string& name, const KeptEvents& kept) {
    if (kept.events == 0) return rate_text(name, kept) + '\n';
    const Rate alone = event_rate(kept.exclusive, counts);
    return fmt::format("{}, exclusive {:7.1f} +/- {:5.1f} kHz, {:6.2f} GB/s\n", rate_text(name, kept),
                       alone.value / 1000, alone.error / 1000, bandwidth(kept, counts).value / 1e9);
  };
  std::string text = "rate_validator validation:\n";
  for (size_t line = 0; line < menu.line_names.size(); ++line) text += row(menu.line_names[line], counts.kept_by(line));
  text += rate_text("Inclusive", counts.selected) + "\n\n";
  if (menu.has_physics_lines()) text += row(physics_lines, counts.physics);

  const Rate output = bandwidth(counts.selected, counts);
  text += fmt::format("Output bandwidth: {:.2f} +/- {:.2f} GB/s", output.value / 1e9, output.error / 1e9);
  if (counts.selected.events > 0) {
    text += fmt::format(", at {:.1f} kB an event", 4e-3 * counts.selected.words / counts.selected.events);
  }
  return text + "\n\n";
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
