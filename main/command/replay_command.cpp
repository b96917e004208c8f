#include <set>

#include "main/command/commands.hpp"
#include "main/command/hardware_options.hpp"
#include "main/command/python.hpp"
#include "main/command/terminal.hpp"
#include "main/replay/replay.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

using Value = const std::string&;

constexpr const char* usage = R"(Usage: blau replay [OPTIONS] FILE...

Runs kept events again as they were taken, or with a new menu, and lists the decisions gained and lost.)";

constexpr const char* examples = R"(  blau replay kept.mdf --backend cpu
  blau replay kept/ --sequence my_menu.json)";

/// The finished files of a node, or of each rank's.
std::set<std::string> files_in(const std::filesystem::path& folder) {
  std::set<std::string> files;
  std::error_code not_a_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, not_a_folder)) {
    if (entry.path().extension() == ".mdf") files.insert(entry.path());
    if (!entry.is_directory() || !entry.path().filename().string().starts_with("rank")) continue;
    files.merge(files_in(entry.path()));
  }
  return files;
}

std::set<std::string> files_of(Value name) {
  const std::set<std::string> files = files_in(name);
  return files.empty() ? std::set{name} : files;
}

/// Nothing if the user only asked for the help.
std::optional<ReplayRequest> parse_request(const Arguments& arguments) {
  ReplayRequest request;
  std::optional<std::string> sequence;
  CommandLine command{usage,
                      examples,
                      {{"sequence", "", "NAME|FILE", "What to run in place of the archived configuration",
                        [&](Value name) { sequence = name; }},
                       {"archive", "", "DIR", "Where the archive is (blau-archive, beside each file)",
                        [&](Value folder) { request.archive = folder; }}},
                      [&](Value name) { std::ranges::copy(files_of(name), std::back_inserter(request.inputs)); }};
  std::ranges::move(hardware_options(request.hardware), std::back_inserter(command.options));
  if (!command.parse(arguments)) return std::nullopt;
  if (request.inputs.empty()) throw Error("there is nothing to replay. Name a file of kept events.");
  if (sequence) request.configuration = load_sequence_or_script(*sequence);
  return request;
}

}  // namespace

ExitStatus replay_command(const Arguments& arguments) {
  const std::optional<ReplayRequest> request = parse_request(arguments);
  if (!request) return ExitStatus::done;
  catch_interruptions();
  Terminal terminal;
  const ReplayReport report = replay(*request, terminal);
  for (const std::string& message : report.losses) print_error(message);
  if (report.was_cut_short) print_error("interrupted. The results cover the events that had been replayed.");

  const DecisionChanges& changes = report.changes;
  if (changes.events() == 0 && !report.losses.empty() && !report.was_cut_short) return ExitStatus::nothing_ran;
  const bool is_as_taken = !request->configuration;
  fmt::print("{}Replayed {} events {}: {} decisions gained, {} lost.\n", changes.text(), changes.events(),
             is_as_taken ? "as they were taken" : "with " + request->configuration->sequence.name, changes.gained(),
             changes.lost());
  if (!is_as_taken) {
    fmt::print("Events that the old menu dropped are not in these files, so they cannot be gained.\n");
  } else if (changes.gained() + changes.lost() > 0) {
    print_error(
        "the decisions are not those that were taken. The archive does not hold Blau's code, so try the build that "
        "took them. If this is that build, suspect the hardware of either run, or an edit of the files.");
    return ExitStatus::check_failed;
  }
  return report.losses.empty() && !report.was_cut_short ? ExitStatus::done : ExitStatus::incomplete;
}

}  // namespace blau
