#include "main/command/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "input/mapped_file.hpp"
#include "main/run/output_paths.hpp"
#include "program/process.hpp"

namespace blau {
namespace {

constexpr const char* wipe_line = "\r\033[K";

std::atomic<bool> interrupted = false;

/// Does only what the handler of a signal may.
[[noreturn]] void end_for_vanished_input(std::string_view file, int exit_status) {
  // Several workers may get here at once, and the first ends them all.
  static std::atomic_flag is_told;
  while (is_told.test_and_set()) pause();
  const std::string_view cause =
      " became shorter while it was read, or its disk failed. Run again on a file that nothing is writing to.\n";
  for (const std::string_view part : {error_start, file, cause}) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  }
  _exit(exit_status);
}

}  // namespace

void print_note(std::string_view text) { tell_line("", text); }
void print_warning(std::string_view text) { tell_line("blau: warning: ", text); }
void print_error(std::string_view text) { tell_line(error_start, text); }

std::FILE* place_for_results(const std::vector<std::string>& outputs) {
  const auto is_standard_output = [](const std::string& output) { return would_mix(output, "/dev/stdout"); };
  return std::ranges::any_of(outputs, is_standard_output) ? stderr : stdout;
}

bool Terminal::carry_on(const RunProgress& progress) {
  constexpr double seconds_between_bars = 0.09;
  if (progress.seconds >= std::max(1.0, shown_at_ + seconds_between_bars) && isatty(STDERR_FILENO) != 0) {
    show_bar(progress);
  }
  return !interrupted;
}

void Terminal::end_progress() {
  if (std::exchange(shown_at_, 0) != 0) tell(wipe_line);
}

void Terminal::show_bar(const RunProgress& progress) {
  shown_at_ = progress.seconds;
  std::string text = fmt::format("{} events, {:.0f} Hz", progress.events, progress.events / progress.seconds);
  if (progress.share.value_or(0) > 0) {
    constexpr int width = 20;
    const double share = std::min(*progress.share, 1.0);
    text = fmt::format("[{:<{}}] {:3.0f}%  {}, {:.0f} s left", std::string(static_cast<size_t>(share * width), '#'),
                       width, 100 * share, text, progress.seconds * (1 - share) / share);
  }
  tell(wipe_line + text);
}

void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);

  // nohup asks for SIGHUP to be ignored. A terminal that closes may send it twice.
  struct sigaction inherited{};
  sigaction(SIGHUP, nullptr, &inherited);
  action.sa_flags = SA_RESTART;
  if (inherited.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool is_interrupted() { return interrupted; }

void catch_vanishing_input(int exit_status) {
  static std::atomic<int> status;
  status = exit_status;
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int number, siginfo_t* fault, void*) {
    const std::string_view file = file_mapped_at(fault->si_addr);
    if (!file.empty()) end_for_vanished_input(file, status);
    std::signal(number, SIG_DFL);
    std::raise(number);
  };
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace blau
