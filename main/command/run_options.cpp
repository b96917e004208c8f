#include "main/command/run_options.hpp"

#include "main/command/hardware_options.hpp"
#include "main/command/mpi_job.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

using Value = const std::string&;

constexpr const char* run_usage = R"(Usage: blau [run] [OPTIONS] [FILE...]

Runs the trigger on MDF or MEP files, folders of banks, or lists of those. Without any it uses simulated events.)";

constexpr const char* run_examples = R"(  blau -g geometry/ events.mdf --output-file kept.mdf --summary summary.json
  blau -g geometry/ events.mdf --sequence velo -r 1000 --profile
  blau -g geometry/ events.mdf --sequence my_menu.json --event 6718861:6003 --dump event.jsonl)";

constexpr const char* check_usage = R"(Usage: blau check [OPTIONS] [FILE...]

Runs the trigger, and compares what it finds with Monte Carlo truth. Without files it uses simulated events.)";

constexpr const char* check_examples = R"(  blau check -g geometry/ events.mdf --sequence velo
  blau check events.mdf --write-reference before.json
  blau check events.mdf --reference before.json)";

void add_events(std::vector<EventNumber>& events, Value list) {
  for (Value entry : split_at_commas(list)) {
    const size_t colon = entry.find(':');
    if (colon == std::string::npos) throw Error("'{}' names no event. Write RUN:EVENT.", entry);
    events.push_back({static_cast<uint32_t>(parse_count(entry.substr(0, colon), 0, UINT32_MAX)),
                      parse_count(entry.substr(colon + 1))});
  }
}

std::vector<Option> shared_options(RunOptions& run) {
  const auto add_inputs = [&](Value list) {
    for (Value name : split_at_commas(list)) run.inputs.push_back(name);
  };
  const auto store = [](std::string& place) { return [&place](Value text) { place = text; }; };
  const auto enable = [](bool& flag) { return [&flag](Value) { flag = true; }; };
  return {
      {"mdf", "", "FILE[,FILE...]", "More inputs", add_inputs},
      {"geometry", "g", "DIR", "Geometry and conditions; simulated nominal events need none", store(run.geometry)},
      {"any-geometry", "", "", "Accept events that were simulated on another geometry", enable(run.any_geometry)},
      {"number-of-events", "n", "N", "Events to read (0, the default: all)",
       [&](Value text) { run.events = parse_count(text); }},
      {"event", "", "RUN:EVENT[,...]", "Only these events", [&](Value list) { add_events(run.chosen_events, list); }},
      {"sequence", "", "NAME|FILE", "What to run (hlt1_pp_default): from 'blau list', or a .json or .py file",
       store(run.sequence)},
      {"set", "", "ALGORITHM.PARAMETER=VALUE", "Change a parameter; may be repeated",
       [&](Value text) { run.assignments.push_back(text); }},
      {"repetitions", "r", "N", "Process each batch so many times",
       [&](Value text) { run.repetitions = parse_count(text, 1, UINT32_MAX); }},
      {"resident", "", "", "With -r, leave the input on the device", enable(run.resident)},
      {"preload", "", "", "Hold all the input in host memory before the clock starts", enable(run.preloads)},
      {"profile", "", "", "Print the time of each algorithm, and the memory plan", enable(run.profile)},
      {"output-file", "o", "FILE.mdf", "Write the kept events, with their reports", store(run.output_file)},
      {"dump", "", "FILE.jsonl", "Write every event's tracks, vertices and lines", store(run.dump)},
      {"summary", "", "FILE.json", "Write the counts, rates and throughput", store(run.summary)},
      {"mpi", "", "", "Share the events among the ranks that srun has started; mpirun needs no telling",
       enable(run.uses_mpi)},
      {"no-mpi", "", "", "Run alone, even under mpirun", [&](Value) { run.uses_mpi = false; }},
      // Allen's older names.
      {"mep", "", "FILE[,FILE...]", "", add_inputs},
      {"folder", "f", "DIR", "", add_inputs},
      {"validate", "c", "0|1", "", [&](Value text) { run.checks |= parse_count(text, 0, 1) == 1; }},
      {"configuration", "", "FILE.json", "", store(run.sequence)},
  };
}

std::vector<Option> reference_options(RunOptions& run) {
  const auto option = [&](Value name, Value help, std::string& place) {
    return Option{name, "", "FILE.json", run.checks ? help : "", [&run, &place](Value text) {
                    if (!run.checks) throw Error("only a check has a reference. Use 'blau check'.");
                    place = text;
                  }};
  };
  return {option("reference", "Fail if a figure is worse than in this reference", run.reference),
          option("write-reference", "Write the figures as a reference", run.new_reference)};
}

/// One of Allen's options that changes no result.
Option ignored(Value name, Value letter, Value reason) {
  return {name, letter, "VALUE", "", [=](Value) { print_warning(fmt::format("--{} is ignored: {}.", name, reason)); }};
}

/// One of Allen's options that asks for something that Blau does in another way, unless it has Allen's default.
Option replaced(Value name, Value letter, Value harmless_value, Value remedy) {
  return {name, letter, "VALUE", "", [=](Value text) {
            if (text != harmless_value) throw Error("Blau does not have this option of Allen's. {}", remedy);
          }};
}

std::vector<Option> allen_options() {
  const std::string no_histograms = "--summary has the counters and histograms";
  return {
      ignored("params", "", "Blau derives its constants from the geometry"),
      ignored("number-of-slices", "s", "the input buffers follow from -t"),
      ignored("host-memory", "", "host memory follows from the batch size"),
      ignored("output-batch-size", "", "events are written a batch at a time"),
      ignored("verbosity", "v", "results go to standard output, and all else to standard error"),
      ignored("print-status", "", "a terminal shows the progress"),
      ignored("monitoring-filename", "", no_histograms),
      ignored("monitoring-save-period", "", no_histograms),
      ignored("enable-monitoring-printing", "", "counters are always printed"),
      ignored("register-monitoring-counters", "", "counters are always printed"),
      ignored("prefer-shared", "", "each algorithm states the shared memory that it needs"),
      ignored("inject-mem-fail", "", "a small -m makes batches overflow"),
      replaced("print-memory", "p", "0", "Use --profile."),
      replaced("print-config", "", "0", "Use 'blau list'."),
      replaced("write-configuration", "", "0", "Start a sequence file from a shipped one: see docs/sequences.md."),
      replaced("disable-run-changes", "", "1", "Process each run on its own, with its -g."),
      replaced("tck-from-odin", "", "0", "Name the configuration with --sequence."),
  };
}

/// Allen has a sequence whose name ends in _validation where Blau has `check`.
void translate_validation(RunOptions& run) {
  constexpr std::string_view suffix = "_validation";
  if (!run.sequence.ends_with(suffix)) return;
  run.sequence.resize(run.sequence.size() - suffix.size());
  if (run.sequence == "hlt1_pp") run.sequence = RunOptions().sequence;
  run.checks = true;
}

}  // namespace

std::optional<RunOptions> parse_run_options(const Arguments& arguments, bool checks) {
  RunOptions run{{.checks = checks}};
  run.uses_mpi = is_started_by_mpirun();
  CommandLine command{checks ? check_usage : run_usage, checks ? check_examples : run_examples, shared_options(run),
                      [&](Value name) { run.inputs.push_back(name); }};
  for (const auto& more : {hardware_options(run.hardware), reference_options(run), allen_options()}) {
    command.options.insert(command.options.end(), more.begin(), more.end());
  }
  if (!command.parse(arguments)) return std::nullopt;
  translate_validation(run);
  if (run.output_file.starts_with("tcp://")) throw Error("--output-file: Blau writes to no socket. Name a file.");
  return run;
}

}  // namespace blau
