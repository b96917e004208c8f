#pragma once

// What every program tells its user on standard error, and how it ends.

#include <functional>
#include <string>
#include <string_view>

namespace blau {

enum class ExitStatus {
  done = 0,
  check_failed = 1,
  /// A bad option, configuration or file.
  nothing_ran = 2,
  /// Some input could not be read, or some output could not be written.
  incomplete = 3,
};

/// After what standard output has so far, in case both go to one place. A failure here has nowhere to be reported.
void tell(const std::string& text);
/// Messages quote the user's files, whose control characters must not act on the terminal.
void tell_line(std::string_view start, std::string_view text);

/// Tells what `work` throws, or that standard output could not be written, in a line that has `error_start`.
int run_to_exit_status(std::string_view error_start, const std::function<ExitStatus()>& work);

}  // namespace blau
