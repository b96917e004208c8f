#pragma once

#include "main/command/command_line.hpp"

namespace blau {

/// All of the `blau` command. It takes over the process's signals, and returns the exit status.
int run_program(const Arguments& arguments);

}  // namespace blau
