#pragma once

// What a run can do with each event. Each recorder refers to its arguments, whose files need be open only by the time
// that the run starts.

#include "checker/checker.hpp"
#include "host/event/whole_file.hpp"
#include "host/run/pipeline.hpp"
#include "host/selection/compiled_menu.hpp"

namespace blau {

Recorder dump_recorder(const CompiledMenu& menu, std::optional<WholeFile>& file);
Recorder kept_event_recorder(CompiledMenu menu, const Provenance& provenance, std::optional<WholeFile>& file);
Recorder check_recorder(Checker& total);

}  // namespace blau
