#pragma once

#include "main/run/run_request.hpp"
#include "program/command_line.hpp"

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
