#include "host/event/mdf_record.hpp"
#include "input/simulation/nominal_geometry.hpp"
#include "main/command/commands.hpp"
#include "main/command/terminal.hpp"
#include "main/run/output_paths.hpp"
#include "main/run/parallel_simulation.hpp"
#include "main/run/whole_file.hpp"

namespace blau {
namespace {

namespace fs = std::filesystem;
using Value = const std::string&;

struct SimulateOptions {
  SimulationSettings settings;
  std::string output, geometry, new_geometry, hepmc;
  bool has_count = false, has_truth = true;
  std::optional<float> polarity;
};

float parse_polarity(const std::string& word) {
  const std::map<std::string, float> polarities{{"down", -1}, {"up", 1}, {"off", 0}};
  if (!polarities.contains(word)) throw Error("'{}' is no polarity. Give down, up or off.", word);
  return polarities.at(word);
}

GeometryFiles choose_geometry(const SimulateOptions& options) {
  GeometryFiles files = options.geometry.empty() ? nominal_geometry_files() : read_geometry_files(options.geometry);
  if (!options.polarity) return files;
  if (files.contains("magfield.bin")) {
    throw Error("--polarity cannot change the field map in {}. Give -g a folder with the other map.", options.geometry);
  }
  append_values(files["polarity.bin"] = {}, *options.polarity);
  return files;
}

CommandLine describe_options(SimulateOptions& chosen) {
  SimulationSettings& settings = chosen.settings;
  return {
      "Usage: blau simulate -o FILE.mdf [OPTIONS]\n\nWrites simulated bunch crossings as raw banks, with their truth.",
      "  blau simulate -n 2000 -o minbias.mdf\n"
      "  blau simulate -g geometry/ --sample bs_jpsiphi --seed 7 -o signal.mdf\n"
      "  blau simulate --collisions .cache/collisions/checking -n 19000 -o fresh.mdf\n"
      "  blau simulate --hepmc mine.hepmc3 --pileup 0 -o mine.mdf\n"
      "  blau simulate --write-geometry nominal/",
      {
          {"output-file", "o", "FILE.mdf", "Where to write the events", [&](Value name) { chosen.output = name; }},
          {"sample", "", "NAME", fmt::format("What collides ({}); see 'blau list samples'", settings.sample),
           [&](Value name) { settings.sample = name; }},
          {"number-of-events", "n", "N", fmt::format("How many ({}, or all of a HepMC file)", settings.events),
           [&](Value text) {
             settings.events = parse_count(text);
             chosen.has_count = true;
           }},
          {"seed", "", "N", fmt::format("The same seed gives the same file ({})", settings.seed),
           [&](Value text) { settings.seed = parse_count(text); }},
          {"pileup", "", "MEAN",
           fmt::format("Minimum-bias collisions in a crossing ({} where protons collide)",
                       SimulationSettings::usual_pileup),
           [&](Value text) { settings.pileup = parse_number(text); }},
          {"collisions", "", "PATH",
           "A file or folder from scripts/collisions, in place of the built-in ones; may be repeated",
           [&](Value name) { settings.collisions.emplace_back(name); }},
          {"hepmc", "", "FILE", "Put one event of this HepMC3 file in each crossing",
           [&](Value name) { chosen.hepmc = name; }},
          {"no-truth", "", "", "Write only what the detector would", [&](Value) { chosen.has_truth = false; }},
          {"geometry", "g", "DIR", "The detector (the nominal one)", [&](Value name) { chosen.geometry = name; }},
          {"polarity", "", "down|up|off", "Set its magnet; the trigger then needs the folder of --write-geometry",
           [&](Value word) { chosen.polarity = parse_polarity(word); }},
          {"write-geometry", "", "DIR", "Write that detector's files", [&](Value name) { chosen.new_geometry = name; }},
      },
      [](Value word) { throw Error("simulate does not know what to do with '{}'. Name its output with -o.", word); }};
}

ExitStatus write_events(const Simulation& simulation, const SimulateOptions& options, WholeFile& file) {
  std::optional<simulated::HepMcReader> hepmc;
  if (!options.hepmc.empty()) hepmc.emplace(options.hepmc);
  uint64_t written = 0;
  CollisionReuse reuse;
  std::vector<std::byte> record;
  const auto write = [&](RawEvent event) {
    if (!options.has_truth) std::erase_if(event.banks, [](const RawBank& bank) { return is_truth(bank.type); });
    record.clear();
    append_mdf_record(record, event.banks, label_of(event));
    file.write(record);
    reuse.add(event);
    ++written;
  };
  if (!simulate_on_all_cores(simulation, write, hepmc ? &*hepmc : nullptr)) {
    file.close();
    file.keep_unfinished();
    print_error(fmt::format("interrupted. The {} events so far are in {}.", written, file.path().string()));
    return ExitStatus::incomplete;
  }
  file.finish();
  if (options.has_count && written < options.settings.events) {
    print_warning(fmt::format("{} has only {} events.", options.hepmc, written));
  }
  if (const std::optional<std::string> note = reuse.note()) print_note(*note);
  fmt::print("Wrote {} events of {} to {}\n", written, hepmc ? options.hepmc : options.settings.sample, options.output);
  return ExitStatus::done;
}

}  // namespace

ExitStatus simulate_command(const Arguments& arguments) {
  SimulateOptions options;
  if (!describe_options(options).parse(arguments)) return ExitStatus::done;
  if (options.output.empty() && options.new_geometry.empty()) {
    throw Error("simulate has nothing to write. Name a file for the events with -o.");
  }
  if (!options.hepmc.empty()) {
    if (options.settings.sample != SimulationSettings{}.sample) {
      throw Error("--hepmc and --sample both say what collides. Give only one of them.");
    }
    if (!options.has_count) options.settings.events = UINT64_MAX;
  }
  if (options.output.ends_with(".collisions")) {
    throw Error("{} would pass for a file of collisions. End its name in .mdf.", options.output);
  }
  std::vector<fs::path> inputs = options.settings.collisions;
  inputs.insert(inputs.end(), {options.geometry, options.hepmc});
  check_output_paths({options.output}, inputs);
  const GeometryFiles files = choose_geometry(options);
  const Simulation simulation(*parse_geometry(files, options.geometry), options.settings);
  if (!options.new_geometry.empty()) {
    write_geometry_files(files, options.new_geometry);
    fmt::print("Wrote the geometry to {}\n", options.new_geometry);
  }
  if (options.output.empty()) return ExitStatus::done;
  catch_interruptions();
  WholeFile file(options.output);
  try {
    return write_events(simulation, options, file);
  } catch (const std::exception& error) {
    print_error(error.what());
    return file.is_sound() ? ExitStatus::nothing_ran : ExitStatus::incomplete;
  }
}

}  // namespace blau
