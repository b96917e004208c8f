#pragma once

// What the command tells the user on standard error, and hears from them.

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "main/run/observer.hpp"

namespace blau {

inline constexpr std::string_view error_start = "blau: ";

void print_note(std::string_view text);
void print_warning(std::string_view text);
void print_error(std::string_view text);

/// Standard output, unless one of the outputs goes there and must not be mixed with text. Then it is standard error.
std::FILE* place_for_results(const std::vector<std::string>& outputs);

/// It shows a bar on a terminal once the work has taken a second, and stops the work when the user interrupts.
class Terminal : public Observer {
public:
  void note(std::string_view text) override { print_note(text); }
  void warn(std::string_view text) override { print_warning(text); }
  bool carry_on(const RunProgress& progress) override;
  void end_progress() override;

private:
  void show_bar(const RunProgress& progress);

  /// The progress's own time, or 0 while there is no bar.
  double shown_at_ = 0;
};

/// From now on the first SIGINT or SIGTERM only asks the work to stop. The second ends the program.
/// SIGHUP asks too, unless it was being ignored.
void catch_interruptions();
bool is_interrupted();

/// From now on a mapped input that loses its bytes ends the program with a message and that status, and not a crash.
void catch_vanishing_input(int exit_status);

}  // namespace blau
