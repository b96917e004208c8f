#pragma once

#include "main/command/commands.hpp"

namespace blau {

/// All of the `blau` command. It takes over the process's signals, and returns the exit status.
int run_program(const Arguments& arguments);

/// Readies the process as the command does, and turns what the work throws into a message and an exit status.
int run_as_program(ExitStatus (*work)(const Arguments&), const Arguments& arguments);

}  // namespace blau
