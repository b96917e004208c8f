#pragma once

// Reads files of kept events back, as columns.

#include "configuration/configuration_json.hpp"
#include "main/arrays/columns.hpp"
#include "main/run/observer.hpp"

namespace blau {

struct OutputRequest {
  std::vector<std::string> inputs;
  /// What gives the lines their names, for messages: a configuration, or a table of names.
  std::string source_of_names;
  size_t line_count = 0;
  /// What the records must carry. Without them, all must have the encoding key of the first.
  std::optional<ReportKeys> keys;
};

/// The first delivery has the columns and no events. Damaged records are left out, with warnings. Throws Error if a
/// file is no trigger's output, or another configuration's.
void read_output(const OutputRequest& request, Observer& observer, const std::function<void(Columns)>& deliver);

}  // namespace blau
