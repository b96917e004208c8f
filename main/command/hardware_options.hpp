#pragma once

#include "host/run/hardware.hpp"
#include "program/command_line.hpp"

namespace blau {

/// The name is "auto", "cuda" or "cpu".
BackendChoice backend_named(const std::string& name);

/// Those that say where the trigger runs.
std::vector<Option> hardware_options(HardwareRequest& hardware);

}  // namespace blau
