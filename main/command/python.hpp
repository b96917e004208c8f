#pragma once

// What the command leaves to the Python package.

#include "configuration/configuration.hpp"
#include "main/command/commands.hpp"

namespace blau {

/// Until this is called, it is the python3 on the path.
void use_python(std::string path);

/// As load_configuration, but the name may also be that of a Python script, which is then run.
Configuration load_sequence_or_script(const std::string& name);

/// Runs a module of the package as a command, which reports its own errors.
ExitStatus run_python_command(const std::string& module, const Arguments& arguments);

}  // namespace blau
