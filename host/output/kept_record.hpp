#pragma once

#include "host/event/raw_event.hpp"
#include "host/selection/compiled_menu.hpp"

namespace blau {

/// The tables to keep for `append_kept_record`. The sequence must end with SelectEvents and ReportCandidates.
std::vector<std::string> report_tables();

/// Appends the MDF record of an event that fired a line: its banks, less those of an earlier trigger, and the reports.
void append_kept_record(std::vector<std::byte>& records, const RawEvent& raw, const CompiledMenu& menu,
                        const Results& results, uint32_t event);

/// The JSON text that gives the reports' decision IDs their names, to be written beside the records.
std::string line_name_table(const CompiledMenu& menu);

}  // namespace blau
