#include "host/selection/menu_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stream/error.hpp"

namespace blau {
namespace {

constexpr size_t max_list_nesting = 16;

void check_name(std::string_view kind, const std::string& name, bool is_taken) {
  if (is_identifier(name) && !is_taken) return;
  throw Error("a {} cannot be called '{:.120}'. Choose letters, digits and underscores that cuts do not yet use.", kind,
              name);
}

}  // namespace

MenuMeaning understand(const Menu& menu) { return MenuReader(menu).read_all(); }

MenuReader::MenuReader(const Menu& menu) : menu_(menu) {
  for (const Definition& given : menu.definitions) {
    check_name("definition", given.name, is_reserved_in_cuts(given.name));
    const SyntaxTree tree = parse_cut({fmt::format("the definition of {}", given.name), given.text});
    if (!definitions_.emplace(given.name, Parsed{given.text, tree}).second) {
      throw Error("{} is defined twice. Rename or remove one.", given.name);
    }
  }
  if (menu.networks.size() > max_menu_networks) {
    throw Error("a menu has at most {} networks. Remove some.", max_menu_networks);
  }
  for (const MenuNetwork& given : menu.networks) {
    check_name("network", given.name,
               is_reserved_in_cuts(given.name) || definition(given.name) != nullptr || network(given.name) != &given);
  }
  for (const CandidateList& given : menu.lists) {
    const bool is_new = lists_.emplace(given.name, &given).second;
    check_name("list of candidates", given.name, !is_new || shape_of_type(given.name).has_value());
    if (given.on.empty() || given.on.size() > 2) {
      throw Error("the list {} is made of {} others. Make it of one, or combine two.", given.name, given.on.size());
    }
  }
  for (const Line& given : menu.lines) lines_.emplace(given.name, &given);
}

MenuMeaning MenuReader::read_all() {
  MenuMeaning meaning;
  for (const Line& line : menu_.lines) meaning.lines.push_back(read_line(line));
  for (const Probe& probe : menu_.probes) meaning.probes.push_back(read_probe(probe));
  if (recipes_.size() > max_recipes) {
    throw Error("the lines need {} combinations and counts, and the limit is {}. Let lines share their lists.",
                recipes_.size(), max_recipes);
  }
  meaning.recipes = recipes_;
  for (const CandidateList& list : menu_.lists) list_named(list.name, list.name);
  return meaning;
}

ProbeMeaning MenuReader::read_probe(const Probe& probe) {
  const CandidateList& list = probe.list;
  const auto wider = [&] {
    const Line* on_line = lists_.contains(list.on.at(0)) ? nullptr : line(list.on[0]);
    return on_line != nullptr ? read_line(*on_line) : list_named(list.on[0], list.name);
  };
  ProbeMeaning meaning{list.on.size() == 2 ? combine(list) : narrow(wider(), list.name, list.cut),
                       probe.has_all_variables};
  const CandidateShape& shape = meaning.selection.shape;
  for (const Definition& value : probe.values) {
    meaning.values.emplace_back(value.name, read_value(*this, list.name, value.text, shape));
  }
  return meaning;
}

const MenuReader::Parsed* MenuReader::definition(std::string_view name) const {
  const auto found = definitions_.find(name);
  return found == definitions_.end() ? nullptr : &found->second;
}

const MenuNetwork* MenuReader::network(std::string_view name) const {
  const auto found = std::ranges::find(menu_.networks, name, &MenuNetwork::name);
  return found == menu_.networks.end() ? nullptr : &*found;
}

const Line* MenuReader::line(std::string_view name) const {
  const auto found = lines_.find(name);
  return found == lines_.end() ? nullptr : found->second;
}

std::vector<std::string> MenuReader::names() const {
  std::vector<std::string> names;
  for (const Definition& definition : menu_.definitions) names.push_back(definition.name);
  for (const MenuNetwork& network : menu_.networks) names.push_back(network.name);
  for (const Line& line : menu_.lines) names.push_back(line.name);
  return names;
}

std::vector<std::string> MenuReader::list_names() const {
  std::vector<std::string> names = candidate_type_names();
  for (const CandidateList& list : menu_.lists) names.push_back(list.name);
  return names;
}

uint32_t MenuReader::count_list(const std::string& name) {
  const std::string key = "list " + name;
  return counts_.contains(key) ? counts_.at(key) : count(key, list_named(name, name));
}

uint32_t MenuReader::count_line(const Line& line) {
  const std::string key = "line " + line.name;
  return counts_.contains(key) ? counts_.at(key) : count(key, read_line(line));
}

uint32_t MenuReader::count(const std::string& key, const Selection& selection) {
  const Source source = selection.shape.source;
  // The recipe that makes combinations counts them too.
  if (source.type == CandidateType::combination && selection.cuts.empty()) return counts_[key] = source.recipe;
  recipes_.push_back({.lists = {selection}});
  return counts_[key] = recipes_.size() - 1;
}

void MenuReader::enter(const std::string& title) {
  const auto earlier = std::ranges::find(waiting_, title);
  if (earlier != waiting_.end()) {
    throw Error("{} needs itself: {}, and round again. Break the circle.", title,
                fmt::join(earlier, waiting_.end(), ", then "));
  }
  if (waiting_.size() > max_list_nesting) {
    throw Error("{} is built on lists and lines more than {} deep. Merge some of them.", waiting_[0], max_list_nesting);
  }
  waiting_.push_back(title);
}

Selection MenuReader::narrow(Selection selection, const std::string& name, std::string_view cut) {
  selection.name = name;
  Expression condition = read_cut(*this, name, cut, selection.shape);
  if (!condition.is_constant() || condition.constant == 0) selection.cuts.push_back(std::move(condition));
  return selection;
}

Selection MenuReader::read_line(const Line& line) {
  enter("the line " + line.name);
  Selection selection = narrow(list_named(line.on, line.name), line.name, line.cut);
  waiting_.pop_back();
  return selection;
}

Selection MenuReader::list_named(const std::string& name, const std::string& user) {
  if (const auto shape = shape_of_type(name)) return {name, *shape};
  if (lists_read_.contains(name)) return lists_read_.at(name);
  if (!lists_.contains(name)) {
    throw Error("{} needs '{:.120}', which is no candidate type or list. {}", user, name, suggest(name, list_names()));
  }
  enter("the list " + name);
  Selection selection = read_list(*lists_.at(name));
  waiting_.pop_back();
  return lists_read_[name] = std::move(selection);
}

Selection MenuReader::read_list(const CandidateList& list) {
  if (list.on.size() == 2) return combine(list);
  Selection wider = list_named(list.on.at(0), list.name);
  if (wider.shape.source.type == CandidateType::event) {
    throw Error("the list {} is on the event, which is no candidate. Make its cut a definition.", list.name);
  }
  return narrow(std::move(wider), list.name, list.cut);
}

Selection MenuReader::combine(const CandidateList& list) {
  std::vector<Selection> lists;
  CandidateShape shape{{CandidateType::combination}};
  for (const std::string& name : list.on) {
    const CandidateShape& daughter = lists.emplace_back(list_named(name, list.name)).shape;
    if (daughter.parts == 0) {
      throw Error("{} cannot have a daughter of type {}. Use tracks, photons, or what is made of them.", list.name,
                  name_of(daughter.source.type));
    }
    shape.parts += daughter.parts;
    shape.daughters.push_back(daughter);
  }
  if (shape.parts > max_parts) {
    throw Error("{} would have {} tracks and photons, and the limit is {}. Select a part of the decay.", list.name,
                shape.parts, max_parts);
  }
  if (list.on[0] == list.on[1]) lists.pop_back();

  // Its cut may count other lists, whose recipes then come before its own.
  Selection result = narrow({.shape = shape}, list.name, list.cut);
  result.shape.source.recipe = static_cast<uint16_t>(recipes_.size());
  recipes_.push_back({std::move(lists), result});
  return {list.name, result.shape};
}

}  // namespace blau
