#pragma once

#include "main/node/status.hpp"

namespace blau {

/// In Prometheus's text format. docs/monitoring.md lists them. All that the plan can count is there from the start.
std::string metrics_text(const NodeStatus& status, const Plan& plan);

}  // namespace blau
