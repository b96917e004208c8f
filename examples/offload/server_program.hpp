#pragma once

// What the commands of all servers share.

#include <chrono>

#include "program/runner.hpp"
#include "server.hpp"

namespace blau::offload {

/// `PROGRAM SOCKET` serves, and `PROGRAM benchmark` measures.
struct ServerCommand {
  bool is_benchmark = false;
  Arguments operands;
  HardwareChoice hardware;
  std::chrono::steady_clock::duration longest_wait = std::chrono::milliseconds(1);
  std::vector<uid_t> other_users;
  double seconds = 1;

  /// The program gives its help's text and its own options. False if the user only asked for the help.
  bool parse(const Arguments& arguments, CommandLine program);
};

/// Until SIGINT or SIGTERM.
void serve(Service& service, const ServerCommand& command);

}  // namespace blau::offload
