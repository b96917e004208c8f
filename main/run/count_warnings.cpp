#include "main/run/count_warnings.hpp"

#include <fmt/format.h>

namespace blau {

std::vector<std::string> unknown_channel_warnings(const RunCounts& counts) {
  std::vector<std::string> warnings;
  for (const auto& [name, count] : counts.errors) {
    // Damage is rare, whereas the wrong cabling shows in every event.
    if (!name.ends_with("_unknown") || count < counts.events) continue;
    warnings.push_back(fmt::format(
        "many channels do not exist in the geometry ({}: {} in {} events). Check that -g names the events' own.", name,
        count, counts.events));
  }
  return warnings;
}

std::vector<std::string> count_warnings(const RunCounts& counts) {
  std::vector<std::string> warnings = unknown_channel_warnings(counts);
  for (const auto& [counter, events] : counts.counters) {
    // Chance now and then leaves the last muon station empty.
    if (!counter.ends_with("_dead") || events * 20 < counts.events) continue;
    warnings.push_back(
        fmt::format("a whole layer had no hits in {} of {} events ({}), which costs efficiency. Check the detector and "
                    "its read-out.",
                    events, counts.events, counter));
  }
  for (const char* counter : {"daughters_left_out", "combinations_left_out"}) {
    if (!counts.counters.contains(counter)) continue;
    warnings.push_back(
        fmt::format("a list of the menu was too long, and lost candidates ({}). Move cuts from the lines into "
                    "the lists that they are built on: see docs/lines.md.",
                    counter));
  }
  return warnings;
}

}  // namespace blau
