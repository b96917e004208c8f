#pragma once

#include <string>

namespace blau {

struct Inspection {
  /// Format, events, runs, banks by type and version, truth, and what is wrong.
  std::string text;
  /// Some of the input, or of its truth, could not be read.
  bool is_damaged = false;
};

/// Reads all of anything that open_events() takes, and throws Error where that does.
Inspection inspect(const std::string& name);

}  // namespace blau
