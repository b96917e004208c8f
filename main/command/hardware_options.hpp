#pragma once

#include "host/run/hardware.hpp"
#include "program/command_line.hpp"

namespace blau {

/// Those that say where the trigger runs.
std::vector<Option> hardware_options(HardwareRequest& hardware);

}  // namespace blau
