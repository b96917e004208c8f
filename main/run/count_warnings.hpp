#pragma once

// What the counts of a run say about the detector, the geometry or the menu.

#include "host/run/run_counts.hpp"

namespace blau {

/// One for each kind of channel or board that the events named often, and that the geometry lacks.
std::vector<std::string> unknown_channel_warnings(const RunCounts& counts);

/// Those, and one for each detector with a dead layer and each way in which the menu lost candidates.
std::vector<std::string> count_warnings(const RunCounts& counts);

}  // namespace blau
