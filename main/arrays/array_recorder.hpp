#pragma once

#include "main/arrays/columns.hpp"
#include "main/run/trigger_run.hpp"

namespace blau {

/// Turns each batch into columns, and delivers them in input order: the events' numbers and sizes, the menu's probes,
/// and what `kept` names, which are collections() or "decisions". With `has_truth`, or a collection of the truth,
/// tracks and candidates are matched to it. Throws Error for what the sequence does not make.
Recorder array_recorder(const Trigger& trigger, const std::vector<std::string>& kept, bool has_truth,
                        std::function<void(Columns)> deliver);

}  // namespace blau
