#include "host/event/mdf_record.hpp"
#include "host/event/output_file.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "main/commands.hpp"
#include "main/output_paths.hpp"
#include "main/parallel_simulation.hpp"
#include "main/terminal.hpp"

namespace blau {
namespace {

using Value = const std::string&;

struct SimulateOptions {
  SimulationSettings settings;
  std::string output, geometry, new_geometry;
};

CommandLine describe_options(SimulateOptions& chosen) {
  SimulationSettings& settings = chosen.settings;
  return {
      "Usage: blau simulate -o FILE.mdf [OPTIONS]\n\nWrites simulated bunch crossings as raw banks, with their truth.",
      "  blau simulate -n 2000 -o minbias.mdf\n"
      "  blau simulate -g geometry/ --sample bs_jpsiphi --seed 7 -o signal.mdf\n"
      "  blau simulate --write-geometry nominal/",
      {
          {"output-file", "o", "FILE.mdf", "Where to write the events", [&](Value name) { chosen.output = name; }},
          {"sample", "", "NAME", fmt::format("What collides ({}); see 'blau list samples'", settings.sample),
           [&](Value name) { settings.sample = name; }},
          {"number-of-events", "n", "N", fmt::format("How many ({})", settings.events),
           [&](Value text) { settings.events = parse_count(text); }},
          {"seed", "", "N", fmt::format("The same seed gives the same file ({})", settings.seed),
           [&](Value text) { settings.seed = parse_count(text); }},
          {"pileup", "", "MEAN", fmt::format("Minimum-bias collisions in a crossing ({})", settings.pileup),
           [&](Value text) { settings.pileup = parse_number(text); }},
          {"geometry", "g", "DIR", "The detector (the nominal one)", [&](Value name) { chosen.geometry = name; }},
          {"write-geometry", "", "DIR", "Write that detector's files", [&](Value name) { chosen.new_geometry = name; }},
      },
      [](Value word) { throw Error("simulate does not know what to do with '{}'. Name its output with -o.", word); }};
}

ExitStatus write_events(const Simulation& simulation, const std::string& path) {
  OutputFile file(path);
  try {
    catch_interruptions();
    uint64_t written = 0;
    std::vector<std::byte> record;
    const bool is_complete = simulate_on_all_cores(simulation, [&](const RawEvent& event) {
      record.clear();
      append_mdf_record(record, event.banks, label_of(event));
      file.write(record);
      ++written;
    });
    file.close();
    fmt::print("Wrote {} events of {} to {}\n", written, simulation.settings().sample, path);
    if (is_complete) return ExitStatus::done;
    print_error("interrupted. The events written so far are whole.");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return ExitStatus::incomplete;
}

}  // namespace

ExitStatus simulate_command(const Arguments& arguments) {
  SimulateOptions options;
  if (!describe_options(options).parse(arguments)) return ExitStatus::done;
  if (options.output.empty() && options.new_geometry.empty()) {
    throw Error("simulate has nothing to write. Name a file for the events with -o.");
  }
  check_output_paths({options.output}, {options.geometry});
  const GeometryFiles files =
      options.geometry.empty() ? nominal_geometry_files() : read_geometry_files(options.geometry);
  const Simulation simulation(*parse_geometry(files, options.geometry), options.settings);
  if (!options.new_geometry.empty()) {
    write_geometry_files(files, options.new_geometry);
    fmt::print("Wrote the geometry to {}\n", options.new_geometry);
  }
  return options.output.empty() ? ExitStatus::done : write_events(simulation, options.output);
}

}  // namespace blau
