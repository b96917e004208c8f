#include <algorithm>
#include <iterator>

#include "main/command/commands.hpp"
#include "main/command/terminal.hpp"
#include "main/run/simulated_file.hpp"

namespace blau {
namespace {

using Value = const std::string&;

struct SimulateOptions : SimulateRequest {
  std::string new_geometry, true_geometry;
};

float parse_polarity(const std::string& word) {
  const std::map<std::string, float> polarities{{"down", -1}, {"up", 1}, {"off", 0}};
  if (!polarities.contains(word)) throw Error("'{}' is no polarity. Give down, up or off.", word);
  return polarities.at(word);
}

CommandLine describe_options(SimulateOptions& chosen) {
  SimulationSettings& settings = chosen.settings;
  return {
      "Usage: blau simulate -o FILE [OPTIONS]\n\nWrites simulated bunch crossings as raw banks, with their truth.",
      "  blau simulate -n 2000 -o minbias.mdf\n"
      "  blau simulate -g geometry/ --sample bs_jpsiphi --seed 7 -o signal.mdf\n"
      "  blau simulate --collisions .cache/collisions/checking -n 19000 -o fresh.mdf\n"
      "  blau simulate --hepmc mine.hepmc3 --pileup 0 -o mine.mdf\n"
      "  blau simulate --format run3 --no-truth -n 2000 -o packets.mep\n"
      "  blau simulate --write-geometry nominal/",
      {
          {"output-file", "o", "FILE", "Where to write the events: as MEP if it ends in .mep, or else as MDF",
           [&](Value name) { chosen.output = name; }},
          {"packing-factor", "", "N",
           fmt::format("Events in each packet of MEP ({})", SimulateRequest::usual_packing_factor),
           [&](Value text) { chosen.packing_factor = parse_count(text); }},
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
           "A file or folder from 'blau generate', in place of the built-in ones; may be repeated",
           [&](Value name) { settings.collisions.emplace_back(name); }},
          {"hepmc", "", "FILE", "Put one event of this HepMC3 file in each crossing",
           [&](Value name) { chosen.hepmc = name; }},
          {"no-truth", "", "", "Write only what the detector would", [&](Value) { chosen.has_truth = false; }},
          {"error-banks", "", "CHANCE", "Replace each of the detectors' banks by an error bank with this chance",
           [&](Value text) { settings.error_chance = parse_number(text); }},
          {"dead", "", "PARTS", "Lose the hits of parts, such as velo-module:12,ut-stave:0.8,scifi-layer:5",
           [&](Value list) { std::ranges::copy(split_at_commas(list), std::back_inserter(settings.dead_parts)); }},
          {"tae", "", "N", "Make time-alignment groups, with N crossings on each side of the central one",
           [&](Value text) { settings.tae_half_window = parse_count(text); }},
          {"format", "", "2018|run3", "The versions of the nominal detector's banks and files (2018)",
           [&](Value name) { chosen.format = name; }},
          {"geometry", "g", "DIR", "The detector (the nominal one)", [&](Value name) { chosen.geometry = name; }},
          {"polarity", "", "down|up|off", "Set its magnet; the trigger then needs the folder of --write-geometry",
           [&](Value word) { chosen.polarity = parse_polarity(word); }},
          {"write-geometry", "", "DIR", "Write that detector's files", [&](Value name) { chosen.new_geometry = name; }},
          {"misalign", "", "FILE.json", "Move its trackers' parts and scale its ECAL's gains, unknown to the geometry",
           [&](Value name) { chosen.misalignment = name; }},
          {"write-true-geometry", "", "DIR", "Write the files of the misaligned detector, into a new folder",
           [&](Value name) { chosen.true_geometry = name; }},
      },
      [](Value word) { throw Error("simulate does not know what to do with '{}'. Name its output with -o.", word); }};
}

ExitStatus write_events(const SimulatedFile& events, const SimulateOptions& options) {
  catch_interruptions();
  WholeFile file(options.output);
  Terminal terminal;
  try {
    const std::optional<uint64_t> written = events.write(file, terminal);
    if (!written) {
      print_error("interrupted.");
      return ExitStatus::incomplete;
    }
    fmt::print(place_for_results({options.output}), "Wrote {} events of {} to {}\n", *written,
               options.hepmc.empty() ? options.settings.sample : options.hepmc, options.output);
    return ExitStatus::done;
  } catch (const std::exception& error) {
    terminal.end_progress();
    print_error(error.what());
    return file.is_sound() ? ExitStatus::nothing_ran : ExitStatus::incomplete;
  }
}

}  // namespace

ExitStatus simulate_command(const Arguments& arguments) {
  SimulateOptions options;
  if (!describe_options(options).parse(arguments)) return ExitStatus::done;
  if (options.output.empty() && options.new_geometry.empty() && options.true_geometry.empty()) {
    throw Error("simulate has nothing to write. Name a file for the events with -o.");
  }
  const SimulatedFile events(options);
  if (!options.true_geometry.empty()) {
    events.write_true_geometry(NewGeometryFolder(options.true_geometry));
    fmt::print(place_for_results({options.output}), "Wrote the true geometry to {}\n", options.true_geometry);
  }
  if (!options.new_geometry.empty()) {
    write_geometry_files(events.geometry_files(), options.new_geometry);
    fmt::print(place_for_results({options.output}), "Wrote the geometry to {}\n", options.new_geometry);
  }
  return options.output.empty() ? ExitStatus::done : write_events(events, options);
}

}  // namespace blau
