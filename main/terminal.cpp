#include "main/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

namespace blau {
namespace {

constexpr const char* wipe_line = "\r\033[K";

std::atomic<bool> interrupted = false;

/// After what standard output has so far, in case both go to one place. A failure here has nowhere to be reported.
void tell(const std::string& text) {
  std::fflush(stdout);
  std::fputs(text.c_str(), stderr);
}

/// Messages quote the user's files, whose control characters must not act on the terminal.
void tell_line(std::string_view start, std::string_view text) {
  std::string line(start);
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    line += code < ' ' && letter != '\n' ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  tell(line + '\n');
}

}  // namespace

void print_note(std::string_view text) { tell_line("", text); }
void print_warning(std::string_view text) { tell_line("blau: warning: ", text); }
void print_error(std::string_view text) { tell_line("blau: ", text); }

ProgressBar::~ProgressBar() {
  if (is_shown_) tell(wipe_line);
}

void ProgressBar::show(const RunProgress& progress) {
  if (progress.seconds < 1 || isatty(STDERR_FILENO) == 0) return;
  is_shown_ = true;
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

bool was_interrupted() { return interrupted; }

}  // namespace blau
