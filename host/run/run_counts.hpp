#pragma once

#include <map>
#include <string>
#include <vector>

#include "stream/results.hpp"

namespace blau {

/// What happened to some events.
struct RunCounts {
  uint64_t events = 0;
  /// The events that fired any line, and each line by its number. Lines that never fired may be missing at the end.
  uint64_t selected = 0;
  std::vector<uint64_t> lines;
  /// How often each fault and each counter was raised.
  std::map<std::string, uint64_t, std::less<>> errors, counters;
  /// How often simulated events repeat a collision. It is set for a whole run, and is not added up.
  double collision_reuse = 1;

  uint64_t fired(size_t line) const { return line < lines.size() ? lines[line] : 0; }

  /// Lines are counted if the engine keeps the Decisions.
  void add(const Results& results);
  void add(const RunCounts& other);
};

}  // namespace blau
