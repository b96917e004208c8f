#pragma once

#include "configuration/configuration.hpp"
#include "host/selection/compiled_menu.hpp"

namespace blau {

/// Whether the sequence also says which candidates fired each line.
enum class Reports : uint8_t { unwanted, wanted };

/// A configuration made ready to run. Throws Error for anything wrong in it.
struct Trigger {
  Trigger(Configuration given, Reports reports);

  Configuration configuration;
  CompiledMenu menu;
  /// These two are of the configuration as it was given.
  std::string json;
  uint64_t hash;
};

}  // namespace blau
