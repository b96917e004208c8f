#pragma once

#include "host/run/pipeline.hpp"

namespace blau {

struct Summary {
  std::string backend, device, sequence;
  const CompiledMenu& menu;
  RunOutcome outcome;
  /// Each is the text of a JSON object, or nothing.
  std::string physics, binned;
};

std::string summary_json(const Summary& summary);

}  // namespace blau
