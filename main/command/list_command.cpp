#include <fmt/format.h>

#include <algorithm>

#include "configuration/catalogue.hpp"
#include "configuration/configuration.hpp"
#include "configuration/sequences.hpp"
#include "host/network/network_file.hpp"
#include "host/selection/variable_list.hpp"
#include "input/simulation/simulation.hpp"
#include "main/command/commands.hpp"
#include "main/command/python.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

void list_sequences() {
  fmt::print("Sequences (--sequence NAME):\n");
  for (const ShippedSequence& shipped : shipped_sequences()) {
    fmt::print("  {:<30} {}\n     ", shipped.name, shipped.purpose);
    for (const Step& step : shipped.make(shipped.name).steps) fmt::print(" {}", step.name);
    fmt::print("\n");
  }
}

std::string default_of(const Port& parameter) {
  if (parameter.type == Port::Type::boolean) return parameter.default_value != 0 ? "true" : "false";
  const std::string number = parameter.type == Port::Type::real
                                 ? fmt::to_string(static_cast<float>(parameter.default_value))
                                 : fmt::to_string(static_cast<int64_t>(parameter.default_value));
  return parameter.unit.empty() ? number : fmt::format("{} {}", number, parameter.unit);
}

void list_algorithms() {
  fmt::print("Algorithms and their parameters (--set ALGORITHM.PARAMETER=VALUE):\n");
  for (const AlgorithmInfo* algorithm : compiled_algorithms()) {
    fmt::print("  {}: {}\n", algorithm->name, algorithm->purpose);
    std::vector<std::string_view> inputs, outputs, histograms;
    for (const Port& port : algorithm->ports) {
      if (port.reads()) inputs.push_back(port.name);
      if (port.writes()) outputs.push_back(port.name);
      if (port.kind == Port::Kind::histogram) histograms.push_back(port.name);
    }
    if (!inputs.empty()) fmt::print("      reads {}\n", fmt::join(inputs, ", "));
    if (!outputs.empty()) fmt::print("      writes {}\n", fmt::join(outputs, ", "));
    if (!histograms.empty()) fmt::print("      fills {}\n", fmt::join(histograms, ", "));
    for (const Port& port : algorithm->ports) {
      if (port.kind != Port::Kind::parameter) continue;
      fmt::print("      {:<38} {}\n", fmt::format("{} = {}", port.name, default_of(port)), port.meaning);
    }
  }
}

void list_lines(const std::string& sequence) {
  const Menu menu = load_sequence_or_script(sequence).menu;
  fmt::print("Lines of {}:\n", sequence);
  for (const Line& line : menu.lines) {
    fmt::print("  {}, on {}", line.name, line.on);
    if (line.prescale != 1) fmt::print(", prescale {}", line.prescale);
    if (line.postscale != 1) fmt::print(", postscale {}", line.postscale);
    fmt::print("\n      {}\n", line.cut.empty() ? "(no cut)" : line.cut);
  }
  fmt::print("\nLists of candidates:\n");
  for (const CandidateList& list : menu.lists) {
    fmt::print("  {}, {} {}\n      {}\n", list.name, list.on.size() == 1 ? "on" : "of", fmt::join(list.on, " and "),
               list.cut.empty() ? "(no cut)" : list.cut);
  }
  fmt::print("\nNetworks, and their inputs:\n");
  for (const MenuNetwork& network : menu.networks) {
    fmt::print("  {}: {}\n", network.name, fmt::join(network.file->inputs, ", "));
  }
  fmt::print("\nDefinitions that their cuts use:\n");
  for (const Definition& definition : menu.definitions) fmt::print("  {} = {}\n", definition.name, definition.text);
}

void list_variables() {
  fmt::print("Cut variables:\n");
  std::string_view owner;
  for (const CutVariable& variable : cut_variables()) {
    if (std::exchange(owner, variable.owner) != variable.owner) fmt::print("  {}\n", owner);
    fmt::print("      {:<34}{:<15}{}\n", fmt::format("{}{}", variable.name, variable.arguments),
               variable.quantity.unit(), variable.meaning);
  }
}

void list_samples() {
  fmt::print("Samples (blau simulate --sample NAME):\n");
  for (const SimulationSample& sample : simulation_samples())
    fmt::print("  {:<20}{}\n", sample.name, sample.description);
}

struct Topic {
  std::string_view name;
  std::function<void()> print;
};

}  // namespace

ExitStatus list_command(const Arguments& arguments) {
  std::string sequence = "hlt1_pp_default";
  const Topic topics[] = {{"sequences", list_sequences},
                          {"algorithms", list_algorithms},
                          {"lines", [&] { list_lines(sequence); }},
                          {"variables", list_variables},
                          {"samples", list_samples}};
  std::vector<std::string> names, chosen;
  for (const Topic& topic : topics) names.emplace_back(topic.name);
  const CommandLine command{
      fmt::format("Usage: blau list [{}]...\n\nShows what can be chosen or set: all of it, or these parts.",
                  fmt::join(names, "|")),
      "  blau list\n  blau list algorithms",
      {{"sequence", "", "NAME|FILE", "Whose lines to show (hlt1_pp_default)",
        [&](const std::string& name) { sequence = name; }}},
      [&](const std::string& name) {
        if (std::find(names.begin(), names.end(), name) == names.end()) {
          throw Error("there is no list of '{}'. {}", name, suggest(name, names));
        }
        chosen.push_back(name);
      }};
  if (!command.parse(arguments)) return ExitStatus::done;
  for (const Topic& topic : topics) {
    if (!chosen.empty() && std::find(chosen.begin(), chosen.end(), topic.name) == chosen.end()) continue;
    topic.print();
    fmt::print("\n");
  }
  return ExitStatus::done;
}

}  // namespace blau
