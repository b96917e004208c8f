#pragma once

#include "checker/physics_report.hpp"

namespace blau {

/// The binned ratios, as the text of a JSON object.
std::string binned_json(const PhysicsReport& report);

/// What else a summary has for plots: the text of a JSON object, by the summary's keys.
std::string plots_json(const PhysicsReport& report);

}  // namespace blau
