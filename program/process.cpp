#include "program/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

namespace blau {
namespace {

/// An output file would otherwise take the number of one that is closed, and get the messages. Standard output is
/// opened for reading, so that to write the results still fails.
void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

void tell(const std::string& text) {
  std::fflush(stdout);
  std::fputs(text.c_str(), stderr);
}

void tell_line(std::string_view start, std::string_view text) {
  std::string line(start);
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    line += code < ' ' && letter != '\n' ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  tell(line + '\n');
}

int run_to_exit_status(std::string_view error_start, const std::function<ExitStatus()>& work) {
  reserve_standard_streams();
  ExitStatus status = ExitStatus::nothing_ran;
  try {
    status = work();
  } catch (const std::exception& error) {
    tell_line(error_start, error.what());
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    tell_line(error_start,
              "standard output could not be written in full. Free some space, or let its reader read to the end.");
    status = ExitStatus::incomplete;
  }
  return static_cast<int>(status);
}

}  // namespace blau
