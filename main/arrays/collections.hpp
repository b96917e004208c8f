#pragma once

// The hits, tracks, vertices and truth that a run can hand over as arrays.

#include <span>

#include "main/arrays/columns.hpp"
#include "main/arrays/host_event.hpp"

namespace blau {

struct Collection {
  std::string_view name;
  /// The table that the sequence must make for it, or nothing if it is of the truth.
  std::string_view table;
  void (*write)(Columns& columns, const std::string& name, HostEvent& event);
};

std::span<const Collection> collections();

}  // namespace blau
