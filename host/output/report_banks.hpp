#pragma once

// The banks in which the trigger tells later stages why it kept an event. docs/output.md has their layout.

#include "device/selection/decisions.hpp"
#include "host/selection/compiled_menu.hpp"

namespace blau {

/// One event's rows of the tables that ReportCandidates fills.
struct EventReport {
  std::vector<ReportedLine> lines;
  std::vector<ReportedCandidate> candidates;
  std::vector<uint32_t> ids;
};

std::vector<uint32_t> encode_decision_reports(const CompiledMenu& menu, const EventReport& report);

std::vector<uint32_t> encode_selection_reports(const EventReport& report);

}  // namespace blau
