#pragma once

#include "host/selection/probe.hpp"
#include "main/arrays/columns.hpp"
#include "main/arrays/host_event.hpp"

namespace blau {

/// Adds the probe's candidates in one event, with its values, their parts, and with truth whether they are signal.
void write_candidates(Columns& columns, const CompiledProbe& probe, HostEvent& event);

/// Adds a field for each variable of cuts that such candidates have.
void write_variables(const ListWriter<Candidate>& list, std::string_view owner, const EventView& event);

}  // namespace blau
