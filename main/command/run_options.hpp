#pragma once

#include "main/command/command_line.hpp"
#include "main/run/run_request.hpp"

namespace blau {

/// The options of `run` and `check`.
struct RunOptions : RunRequest {
  std::string sequence = "hlt1_pp_default";
  std::vector<std::string> assignments;
  std::string summary, reference, new_reference;
  bool uses_mpi = false;
};

/// Nothing if the user only asked for the help.
std::optional<RunOptions> parse_run_options(const Arguments& arguments, bool checks);

}  // namespace blau
