#pragma once

#include "host/run/pipeline.hpp"

namespace blau {

struct Summary {
  std::string backend, device, sequence;
  std::vector<std::string> line_names;
  RunOutcome outcome;
  /// The text of a JSON object, or nothing.
  std::string physics;
};

std::string summary_json(const Summary& summary);

}  // namespace blau
