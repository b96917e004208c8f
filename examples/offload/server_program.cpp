#include "server_program.hpp"

#include <pwd.h>
#include <semaphore.h>

#include <csignal>

#include "stream/error.hpp"

namespace blau::offload {
namespace {

sem_t stop_signals;

uid_t parse_user(const std::string& text) {
  if (const passwd* entry = getpwnam(text.c_str()); entry != nullptr) return entry->pw_uid;
  if (text.find_first_not_of("0123456789") == std::string::npos) return parse_count(text, 0, UINT32_MAX - 1);
  throw Error("there is no user '{}'. Give a user's name or number.", text);
}

std::chrono::nanoseconds parse_wait(const std::string& text) {
  const std::chrono::duration<double, std::milli> wait(parse_number(text));
  if (wait.count() >= 0 && wait <= std::chrono::hours(1)) return duration_cast<std::chrono::nanoseconds>(wait);
  throw Error("'{}' will not do. Give milliseconds, from 0 up to an hour's.", text);
}

}  // namespace

bool ServerCommand::parse(const Arguments& arguments, CommandLine program) {
  using Value = const std::string&;
  for (Option& option : hardware.options()) program.options.push_back(std::move(option));
  program.options.push_back({"wait", "", "MILLISECONDS", "How long a batch waits to fill (1)",
                             [this](Value text) { longest_wait = parse_wait(text); }});
  is_benchmark = !arguments.empty() && arguments.front() == "benchmark";
  if (is_benchmark) {
    program.options.push_back({"seconds", "", "SECONDS", "How long each rate is timed (1)",
                               [this](Value text) { seconds = parse_positive(text); }});
  } else {
    program.options.push_back({"allow-user", "", "USER", "Let this user connect too. It may be repeated",
                               [this](Value text) { other_users.push_back(parse_user(text)); }});
  }
  program.take_operand = [this](Value operand) { operands.push_back(operand); };
  if (!program.parse({arguments.begin() + (is_benchmark ? 1 : 0), arguments.end()})) return false;
  if (!is_benchmark && operands.size() != 1) throw Error("the server needs one socket. Give its path, or see --help.");
  return true;
}

void serve(Service& service, const ServerCommand& command) {
  sem_init(&stop_signals, 0, 0);
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { sem_post(&stop_signals); });
  // A client can cause a warning, which must not end a server whose output nobody reads.
  std::signal(SIGPIPE, SIG_IGN);
  const Server server(service, command.operands.front(), command.other_users);
  fmt::print("Serving at {}\n", command.operands.front());
  std::fflush(stdout);
  while (sem_wait(&stop_signals) != 0) continue;
  fmt::print("Ran {} batches\n", service.batches());
}

}  // namespace blau::offload
