#pragma once

#include "program/command_line.hpp"
#include "program/process.hpp"

namespace blau {

// Each takes the arguments after its name. An exception means that nothing ran.
ExitStatus run_command(const Arguments& arguments);
ExitStatus check_command(const Arguments& arguments);
ExitStatus replay_command(const Arguments& arguments);
ExitStatus simulate_command(const Arguments& arguments);
ExitStatus align_command(const Arguments& arguments);
ExitStatus calibrate_command(const Arguments& arguments);
ExitStatus inspect_command(const Arguments& arguments);
ExitStatus list_command(const Arguments& arguments);
ExitStatus feed_command(const Arguments& arguments);

}  // namespace blau
