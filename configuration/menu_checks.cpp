#include "configuration/menu_checks.hpp"

#include <algorithm>
#include <set>

#include "configuration/catalogue.hpp"
#include "device/selection/cut_machine.hpp"
#include "device/selection/decisions.hpp"
#include "host/selection/cut_syntax.hpp"
#include "host/selection/routing.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

std::string_view table_of(CandidateType type) {
  if (type == CandidateType::velo_track) return VeloBeamStates::info.name;
  if (type == CandidateType::track) return Particles::info.name;
  if (type == CandidateType::photon) return Photons::info.name;
  if (type == CandidateType::photon_pair) return PhotonPairs::info.name;
  return TrackPairs::info.name;
}

bool writes(const AlgorithmInfo& algorithm, std::string_view table) {
  return std::any_of(algorithm.ports.begin(), algorithm.ports.end(),
                     [&](const Port& port) { return port.writes() && port.name == table; });
}

[[noreturn]] void fail_for_lack_of(std::string_view table, const Line& line) {
  std::string makers;
  for (const AlgorithmInfo* algorithm : compiled_algorithms()) {
    if (writes(*algorithm, table)) makers += fmt::format("{}{}", makers.empty() ? "" : " or ", algorithm->name);
  }
  throw Error(
      "the line {} is on \"{}\", but could never fire, because no step makes the {} that it needs. Add {} before "
      "select_events, or start from the base hlt1_pp_default.",
      line.name, name_of(line.on), table, makers);
}

void collect_names(const Syntax& syntax, std::set<std::string>& names) {
  names.insert(syntax.word);
  for (const SyntaxTree& part : syntax.parts) collect_names(*part, names);
}

std::set<std::string> names_in_cuts(const Menu& menu) {
  std::set<std::string> names;
  for (const Line& line : menu.lines) collect_names(*parse_cut({"the cut of " + line.name, line.cut}), names);
  for (const Definition& definition : menu.definitions) {
    collect_names(*parse_cut({"the definition of " + definition.name, definition.text}), names);
  }
  return names;
}

std::string close_name_or(std::string_view name, const std::vector<std::string>& known, const std::string& remedy) {
  const std::string hint = suggest(name, known);
  return hint.ends_with('?') ? hint : remedy;
}

}  // namespace

void check_candidates_are_made(const Configuration& configuration) {
  const std::vector<Step>& steps = configuration.sequence.steps;
  const auto selection = std::find_if(steps.begin(), steps.end(),
                                      [](const Step& step) { return writes(*step.algorithm, Decisions::info.name); });
  if (selection == steps.end()) return;
  const Sequence before{.steps = {steps.begin(), selection}};
  const bool knows_muons = std::any_of(steps.begin(), selection,
                                       [](const Step& step) { return writes(*step.algorithm, MuonTags::info.name); });
  for (const Line& line : configuration.menu.lines) {
    if (line.on == CandidateType::event) continue;
    const std::string_view table = table_of(line.on);
    const auto other = selection->inputs.find(table);
    if (!before.uses(other == selection->inputs.end() ? table : other->second)) fail_for_lack_of(table, line);
    if (line.on == CandidateType::muon_pair && !knows_muons) fail_for_lack_of(MuonTags::info.name, line);
  }
}

std::vector<std::string> menu_warnings(const Configuration& configuration, const std::vector<std::string>& line_names) {
  const Menu& menu = configuration.menu;
  const std::string& file = configuration.sequence.name;
  const std::set<std::string> used = names_in_cuts(menu);
  const std::set<std::string> added(configuration.new_definitions.begin(), configuration.new_definitions.end());
  std::vector<std::string> warnings, of_base;
  for (const Definition& definition : menu.definitions) {
    if (!added.contains(definition.name)) of_base.push_back(definition.name);
  }
  for (const std::string& name : added) {
    if (used.contains(name)) continue;
    warnings.push_back(fmt::format("{}: no cut uses the definition '{}', and it replaces none. {}", file, name,
                                   close_name_or(name, of_base, "Use it in a cut, or remove it.")));
  }
  if (!configuration.has_own_routing) return warnings;
  for (const RoutingBit& routing : menu.routing_bits) {
    if (!routed_lines(routing, line_names).empty()) continue;
    warnings.push_back(
        fmt::format("{}: the pattern '{}' of routing bit {} matches no line. {}", file, routing.pattern, routing.bit,
                    close_name_or(routing.pattern, line_names, "It must match a whole name, as '.*Muon.*' does.")));
  }
  return warnings;
}

}  // namespace blau
