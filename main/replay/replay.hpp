#pragma once

// Runs the trigger's output again, with what its archive holds, and compares the decisions.

#include "configuration/configuration.hpp"
#include "main/replay/decision_changes.hpp"
#include "main/run/observer.hpp"

namespace blau {

struct ReplayRequest {
  std::vector<std::string> inputs;
  /// Empty for the one beside each file.
  std::string archive;
  /// Takes the place of the archived configuration, and brings this Blau's weights. The geometry stays.
  std::optional<Configuration> configuration;
  HardwareRequest hardware;
};

struct ReplayReport {
  DecisionChanges changes;
  /// About each part of the input that was not replayed.
  std::vector<std::string> losses;
  bool was_cut_short = false;
};

/// Throws Error if the request is wrong as a whole. A setup that cannot be replayed loses only its own events.
ReplayReport replay(const ReplayRequest& request, Observer& observer);

}  // namespace blau
