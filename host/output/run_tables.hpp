#pragma once

// The tables for people that end a run.

#include "host/run/pipeline.hpp"

namespace blau {

/// Its rows start as those of Allen's report do. Empty if there are no lines.
std::string rate_table(const RunCounts& counts, const CompiledMenu& menu);

/// The faults and counters that were raised, with their meanings. Empty if none was.
std::string counter_table(const RunCounts& counts, const Plan& plan);

/// The time of each step in a run that profiled.
std::string profile_table(const RunOutcome& outcome, const Sequence& sequence);

}  // namespace blau
