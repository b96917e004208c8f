#pragma once

#include "host/selection/menu.hpp"
#include "stream/sequence.hpp"

namespace blau {

/// All that decides what a trigger does.
struct Configuration {
  Sequence sequence;
  /// Without lines if the sequence makes no decisions.
  Menu menu;
  /// What a sequence file brought to its base's menu: definitions that replace none, and whether the routing bits are
  /// its own.
  std::vector<std::string> new_definitions;
  /// Lists that it makes anew under a name that its base uses.
  std::vector<std::string> replaced_lists;
  bool has_own_routing = false;

  bool makes_decisions() const;
  /// The one that applies the lines, or else an empty one.
  Step selection_step() const;

  /// Appends the step that fills the reports of kept events, which only a run that writes them should pay for.
  void add_reports();
  /// Puts a step that counts dead layers after each decoder. They change no result.
  void add_dead_layer_count();
  /// Appends each algorithm that only fills histograms from optional inputs, unless it is there already.
  void add_monitoring();
};

/// These throw an Error for an unknown name.
Configuration shipped_configuration(std::string_view name);
const AlgorithmInfo& compiled_algorithm(std::string_view name);

/// Where a name may be that of something shipped or of a file, whether it is a file's.
bool is_path(std::string_view name);

/// The name of a shipped sequence, or of a JSON file. Throws an Error for anything wrong in it.
Configuration load_configuration(const std::string& name);

}  // namespace blau
