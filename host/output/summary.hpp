#pragma once

#include "host/run/pipeline.hpp"

namespace blau {

struct Summary {
  std::string backend, device, sequence, hash;
  const CompiledMenu& menu;
  RunOutcome outcome;
  /// Each is the text of a JSON object, or nothing.
  std::string physics, binned;
  /// The text of an object of objects, which become members of the summary, or nothing.
  std::string more_members;
  /// They name the times of a run that profiled.
  std::span<const Step> steps;
  /// The processes whose events it covers.
  uint32_t ranks = 1;
};

std::string summary_json(const Summary& summary);

}  // namespace blau
