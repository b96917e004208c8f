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
  /// Each record must carry one of these. Without any, all must have the encoding key of the first.
  std::vector<ReportKeys> keys;
};

/// Of each file that the name stands for, the archive beside it and the hash of its first record's configuration. A
/// file is left out unless the archive has that.
std::vector<std::pair<std::string, uint64_t>> archived_configurations(const std::string& name);

/// The first delivery has the columns and no events. Damaged records are left out, with warnings. Throws Error if a
/// file is no trigger's output, or another configuration's.
void read_output(const OutputRequest& request, Observer& observer, const std::function<void(Columns)>& deliver);

}  // namespace blau
