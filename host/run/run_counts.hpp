#pragma once

#include <map>
#include <string>
#include <vector>

#include "stream/results.hpp"

namespace blau {

/// What happened to some events.
struct RunCounts {
  uint64_t events = 0;
  /// How often each fault and each counter was raised.
  std::map<std::string, uint64_t, std::less<>> errors, counters;

  void add(const Results& results);
  void add(const RunCounts& other);
};

}  // namespace blau
