#include "configuration/menu_checks.hpp"

#include <algorithm>
#include <set>

#include "configuration/catalogue.hpp"
#include "device/selection/decisions.hpp"
#include "device/selection/event_view.hpp"
#include "host/network/network_file.hpp"
#include "host/selection/menu_reader.hpp"
#include "host/selection/routing.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

/// What must have been made for there to be such candidates.
std::vector<std::string_view> tables_of(CandidateType type) {
  // clang-format off
  switch (type) {
    case CandidateType::event: return {};
    case CandidateType::velo_track: return {VeloBeamStates::info.name};
    case CandidateType::track: return {Particles::info.name};
    case CandidateType::downstream_track: return {DownstreamParticles::info.name};
    case CandidateType::photon: return {Photons::info.name};
    case CandidateType::jet: return {Jets::info.name};
    case CandidateType::photon_pair: return {PhotonPairs::info.name};
    case CandidateType::muon_pair: return {TrackPairs::info.name, MuonTags::info.name};
    case CandidateType::downstream_v0: return {DownstreamPairs::info.name};
    case CandidateType::combination: return {Combinations::info.name};
    default: return {TrackPairs::info.name};
  }
  // clang-format on
}

/// The variables that are 0 unless a step makes a table, which a sequence with their candidates may well lack.
const std::map<std::string_view, std::string_view>& tables_of_variables() {
  static const std::map<std::string_view, std::string_view> tables{
      {"count", RecipeCounts::info.name},
      {"downstream_track_count", DownstreamParticles::info.name},
      {"e_over_p", EcalMatches::info.name},
      {"ecal_et", VeloEcalEts::info.name},
      {"ecal_total_energy", EcalSums::info.name},
      {"ecal_total_et", EcalSums::info.name},
      {"electron_probability", EcalMatches::info.name},
      {"ghost_probability", GhostProbabilities::info.name},
      {"is_electron", EcalMatches::info.name},
      {"is_muon", MuonTags::info.name},
      {"muon_probability", MuonProbabilities::info.name},
      {"pv_count", PrimaryVertices::info.name},
      {"scifi_cluster_count", SciFiHits::info.name},
      {"track_count", Particles::info.name},
      {"ut_hit_count", UtHits::info.name}};
  return tables;
}

bool writes(const AlgorithmInfo& algorithm, std::string_view table) {
  return std::any_of(algorithm.ports.begin(), algorithm.ports.end(),
                     [&](const Port& port) { return port.writes() && port.name == table; });
}

/// The steps before the one that decides.
class Reconstruction {
public:
  Reconstruction(const std::vector<Step>& steps, std::vector<Step>::const_iterator selection)
      : before_{.steps = {steps.begin(), selection}}, selection_(selection == steps.end() ? Step{} : *selection) {}

  void check(const Selection& selection) const {
    const CandidateType type = selection.shape.source.type;
    for (const std::string_view table : tables_of(type)) {
      require(table, fmt::format(R"({} is on "{}", but could never fire)", selection.name, name_of(type)));
    }
    for (const Expression& cut : selection.cuts) check(selection.name, cut);
  }

private:
  void check(const std::string& name, const Expression& value) const {
    for (const Expression& part : value.parts) check(name, part);
    if (value.variable == nullptr || !tables_of_variables().contains(value.variable->name)) return;
    require(tables_of_variables().at(value.variable->name),
            fmt::format("{} uses {}, which would always be 0", name, value.variable->name));
  }

  void require(std::string_view table, const std::string& problem) const {
    const auto other = selection_.inputs.find(table);
    if (before_.uses(other == selection_.inputs.end() ? table : other->second)) return;
    std::string makers;
    for (const AlgorithmInfo* algorithm : compiled_algorithms()) {
      if (writes(*algorithm, table)) makers += fmt::format("{}{}", makers.empty() ? "" : " or ", algorithm->name);
    }
    throw Error(
        "{}, because no step makes the {} that it needs. Add {} before select_events, or start from the base "
        "hlt1_pp_default.",
        problem, table, makers);
  }

  Sequence before_;
  Step selection_;
};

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
  for (const CandidateList& list : menu.lists) collect_names(*parse_cut({"the cut of " + list.name, list.cut}), names);
  for (const MenuNetwork& network : menu.networks) {
    for (const std::string& input : network.file->inputs)
      collect_names(*parse_cut({"an input of " + network.name, input}), names);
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
  const Reconstruction reconstruction(steps, selection);
  const MenuMeaning meaning = understand(configuration.menu);
  for (const Selection& line : meaning.lines) reconstruction.check(line);
  for (const ProbeMeaning& probe : meaning.probes) reconstruction.check(probe.selection);
  for (const RecipeMeaning& recipe : meaning.recipes) {
    for (const Selection& list : recipe.lists) reconstruction.check(list);
    if (recipe.result) reconstruction.check(*recipe.result);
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
  for (const std::string& name : configuration.replaced_lists) {
    warnings.push_back(
        fmt::format("{}: the list '{}' replaces the base's, and so changes its lines. Choose another name, "
                    "or give only the \"cut\" if that is meant.",
                    file, name));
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
