#include "main/command/program.hpp"

#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "main/command/commands.hpp"
#include "main/command/python.hpp"
#include "main/command/terminal.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

struct Command {
  std::string_view name, purpose;
  ExitStatus (*run)(const Arguments&);
};

ExitStatus start_node(const Arguments& arguments) {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("blau-node");
  std::vector<const char*> words{program.c_str()};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  execv(program.c_str(), const_cast<char* const*>(words.data()));
  throw Error(
      "this Blau has no node: the Python package has none, and a build has one only if ZeroMQ and prometheus-cpp are "
      "installed. Use scripts/run in a checkout.");
}

constexpr Command commands[] = {
    {"run", "Run the trigger. The word may be left out", run_command},
    {"check", "Run it, and compare with Monte Carlo truth", check_command},
    {"replay", "Run kept events again, and list the decisions gained and lost", replay_command},
    {"simulate", "Write simulated events, with truth", simulate_command},
    {"align", "Fit the trackers' positions to tracks, and write a new geometry", align_command},
    {"calibrate", "Set the ECAL's gains from the pi0 peak, and write a new geometry", calibrate_command},
    {"inspect", "Say what a file holds, and what is wrong with it", inspect_command},
    {"list", "Show sequences, algorithms, parameters, lines, cut variables and samples", list_command},
    {"node", "Run as a long-lived process in an event-builder node", start_node},
    {"feed", "Replay files into a node", feed_command},
    {"report", "Check, and draw the results as a web page",
     [](const Arguments& arguments) { return run_python_command("blau.report", arguments); }},
    {"display", "Draw an event, and why its lines fired",
     [](const Arguments& arguments) { return run_python_command("blau.display", arguments); }},
    {"generate", "Make collisions with Pythia, with a decay of your own",
     [](const Arguments& arguments) { return run_python_command("blau.generate", arguments); }},
};

ExitStatus print_help() {
  fmt::print("Blau is a first-level trigger for LHCb's raw events, on a GPU or on all CPU cores.\n\n");
  fmt::print("Usage: blau [COMMAND] [OPTIONS] [FILE...]\n\nCommands:\n");
  for (const Command& command : commands) fmt::print("  {:<11}{}\n", command.name, command.purpose);
  fmt::print(R"(
'blau COMMAND --help' lists a command's options, and 'blau --version' gives the version.

Examples:
  blau                                           Trigger on simulated events
  blau -g geometry/ events.mdf --output-file kept.mdf
  blau simulate -n 1000 -o minbias.mdf && blau check minbias.mdf

Exit status: 0 done; 1 a physics check failed, or a replay differs; 2 nothing ran; 3 some input or output was lost.
)");
  return ExitStatus::done;
}

/// A bare word that names no file is more likely meant as a command.
void refuse_mistyped_command(const std::string& word) {
  if (word.empty() || word.find_first_of("-./:") != std::string::npos || std::filesystem::exists(word)) return;
  std::vector<std::string> names;
  for (const Command& command : commands) names.emplace_back(command.name);
  throw Error("there is no command or file '{}'. {}", word, suggest(word, names));
}

ExitStatus dispatch(const Arguments& arguments) {
  if (arguments.empty()) return run_command(arguments);
  const std::string& first = arguments.front();
  if (first == "help" && arguments.size() > 1) return dispatch({arguments[1], "--help"});
  if (first == "help" || first == "--help" || first == "-h") return print_help();
  if (first == "--version") {
    fmt::print("blau {}\n", BLAU_VERSION);
    return ExitStatus::done;
  }
  for (const Command& command : commands) {
    if (command.name == first) return command.run({arguments.begin() + 1, arguments.end()});
  }
  refuse_mistyped_command(first);
  return run_command(arguments);
}

}  // namespace

int run_program(const Arguments& arguments) { return run_as_program(dispatch, arguments); }

int run_as_program(ExitStatus (*work)(const Arguments&), const Arguments& arguments) {
  // A closed pipe or a limit on file size is then an error of that write, which gets a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  catch_vanishing_input(static_cast<int>(ExitStatus::incomplete));
  // Reading frees and takes gigabytes a second. Given back to the system, each page would have to be cleared anew.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_TOP_PAD, 64 << 20);
  return run_to_exit_status(error_start, [&] { return work(arguments); });
}

}  // namespace blau
