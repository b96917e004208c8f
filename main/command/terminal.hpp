#pragma once

// What the command tells the user on standard error, and hears from them.

#include <string_view>

#include "host/run/pipeline.hpp"

namespace blau {

void print_note(std::string_view text);
void print_warning(std::string_view text);
void print_error(std::string_view text);

/// Shown on a terminal once the work has taken a second, and wiped at the end.
class ProgressBar {
public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(const RunProgress& progress);

private:
  bool is_shown_ = false;
};

/// From now on the first SIGINT or SIGTERM only sets `was_interrupted`. The second ends the program.
/// SIGHUP sets it too, unless it was being ignored.
void catch_interruptions();
bool was_interrupted();

/// From now on a mapped input that loses its bytes ends the program with a message and that status, and not a crash.
void catch_vanishing_input(int exit_status);

}  // namespace blau
