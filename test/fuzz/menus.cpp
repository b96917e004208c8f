// The cut language, and the patterns of routing bits.

#include <fmt/ranges.h>

#include <iterator>
#include <set>
#include <sstream>

#include "configuration/configuration.hpp"
#include "fuzz/target.hpp"
#include "host/selection/compiled_menu.hpp"

namespace blau::fuzz {
namespace {

Menu default_menu() { return shipped_configuration("hlt1_pp_default").menu; }

/// Each row has a name, what it is on, and a cut, with '|' between them. The first is a line, those that are on
/// nothing are definitions, and the others are lists.
Menu read_menu(std::string_view text) {
  Menu menu;
  std::istringstream rows{std::string(text)};
  for (std::string name, on, cut; getline(rows, name, '|') && getline(rows, on, '|') && getline(rows, cut);) {
    if (menu.lines.empty()) {
      menu.lines.push_back({name, on, cut});
    } else if (on.empty()) {
      menu.definitions.push_back({name, cut});
    } else {
      std::istringstream words(on);
      menu.lists.push_back({name, {std::istream_iterator<std::string>(words), {}}, cut});
    }
  }
  return menu;
}

/// Each shipped line, with the definitions and lists that it names.
Seeds cut_seeds() {
  const Menu menu = default_menu();
  std::map<std::string, std::string> rows;
  for (const Definition& definition : menu.definitions) rows[definition.name] = "||" + definition.text;
  for (const CandidateList& list : menu.lists)
    rows[list.name] = fmt::format("|{}|{}", fmt::join(list.on, " "), list.cut);
  Seeds seeds;
  for (const Line& line : menu.lines) {
    std::string text = fmt::format("Line|{}|{}\n", line.on, line.cut);
    std::set<std::string> added;
    for (size_t size = 0; std::exchange(size, text.size()) != text.size();) {
      for (const auto& [name, row] : rows) {
        if (text.find(name) != std::string::npos && added.insert(name).second) text += name + row + "\n";
      }
    }
    append(seeds.emplace_back(), text);
  }
  return seeds;
}

Trial prepare_cuts() {
  return [networks = default_menu().networks](Bytes input) {
    Menu menu = read_menu(text_of(input));
    menu.networks = networks;
    // What passes the check must compile.
    if (is_accepted([&] { check_menu(menu); })) compile_menu(menu);
  };
}

Seeds routing_seeds() {
  Seeds seeds;
  for (const RoutingBit& routing : default_menu().routing_bits) append(seeds.emplace_back(), routing.pattern);
  return seeds;
}

void try_routing(Bytes input) {
  is_accepted([&] { check_menu({.lines = {{"Hlt1TrackMVA"}}, .routing_bits = {{14, std::string(text_of(input))}}}); });
}

}  // namespace

std::vector<Target> menu_targets() {
  return {{"cuts", 1000, cut_seeds, prepare_cuts}, {"routing", 2000, routing_seeds, [] { return try_routing; }}};
}

}  // namespace blau::fuzz
