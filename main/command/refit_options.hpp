#pragma once

// What the commands that fit constants to events, and write a new geometry, have in common.

#include "main/run/run_request.hpp"
#include "program/command_line.hpp"

namespace blau {

struct RefitOptions : RunRequest {
  std::string folder;

  /// Throws Error if the events or the folder are not named.
  void check(std::string_view command) const;
};

/// The common options, with the command's `own` among them.
CommandLine refit_command_line(RefitOptions& chosen, const std::string& usage, const std::string& examples,
                               const std::vector<Option>& own);

}  // namespace blau
