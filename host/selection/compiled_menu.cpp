#include "host/selection/compiled_menu.hpp"

#include <algorithm>
#include <set>

#include "device/selection/decisions.hpp"
#include "device/selection/scalers.hpp"
#include "host/network/network_file.hpp"
#include "host/selection/line_blocks.hpp"
#include "host/selection/routing.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

constexpr size_t max_name_characters = 100;

std::vector<Line> with_large_event_line(std::vector<Line> lines) {
  const Line large{"Hlt1PassthroughLargeEvent", "event", "is_too_large"};
  const auto is_large = [&](const Line& line) { return line.name == large.name; };
  const auto given = std::find_if(lines.begin(), lines.end(), is_large);
  if (given == lines.end()) {
    lines.push_back(large);
  } else if (given->on != large.on || given->cut != large.cut || given->prescale != 1 || given->postscale != 1) {
    throw Error(
        "{} keeps every event that is too large to reconstruct, and cannot be changed. Leave it out of the menu.",
        large.name);
  }
  if (lines.size() > max_lines) {
    throw Error("the menu has {} lines, counting {}, and the limit is {}. Remove some.", lines.size(), large.name,
                max_lines);
  }
  return lines;
}

void check_names(const std::vector<Line>& lines) {
  std::set<std::string_view> names;
  for (const Line& line : lines) {
    if (!is_identifier(line.name) || line.name.size() > max_name_characters) {
      throw Error("a line cannot be called '{:.120}'. Use up to {} letters, digits and underscores, as in Hlt1MyLine.",
                  line.name, max_name_characters);
    }
    if (!names.insert(line.name).second) throw Error("two lines are called {}. Rename or remove one.", line.name);
  }
}

uint32_t scale_limit(const Line& line, std::string_view scale, double share) {
  if (!(share >= 0 && share <= 1)) {
    throw Error("the {} of {} is {}. Give the share of events to keep, from 0 to 1.", scale, line.name, share);
  }
  return static_cast<uint32_t>(std::ceil(share * full_scale));
}

uint64_t seed_of(std::string_view name) {
  uint64_t seed = 0;
  for (const unsigned char letter : name) seed = hash_with(seed, letter);
  return seed;
}

/// Compiles cuts for as long as the menu has room for them.
class CutCompiler {
public:
  CompiledCut operator()(const Selection& selection) {
    CompiledCut cut = compile_cut(selection);
    terms_ += cut.terms.size();
    for (const Term& term : cut.terms) instructions_ += term.code.size();
    if (terms_ > max_menu_terms || instructions_ > max_menu_instructions) {
      throw Error(
          "the cuts up to {} pass a menu's limits of {} terms and {} steps of arithmetic. Remove or shorten some "
          "lines.",
          selection.name, max_menu_terms, max_menu_instructions);
    }
    return cut;
  }

private:
  size_t terms_ = 0, instructions_ = 0;
};

struct CompiledParts {
  std::vector<LineScales> scales;
  std::vector<CompiledCut> cuts;
  std::vector<CompiledRecipe> recipes;
};

CompiledParts compile_parts(const Menu& menu) {
  check_names(menu.lines);
  const MenuMeaning meaning = understand(menu);
  CutCompiler compile;
  CompiledParts parts;
  for (const Line& line : menu.lines) {
    parts.scales.push_back({seed_of(line.name), scale_limit(line, "prescale", line.prescale),
                            scale_limit(line, "postscale", line.postscale)});
    parts.cuts.push_back(compile(meaning.lines[parts.cuts.size()]));
  }
  for (const RecipeMeaning& given : meaning.recipes) {
    CompiledRecipe& recipe = parts.recipes.emplace_back();
    for (const Selection& list : given.lists) recipe.lists.push_back(compile(list));
    if (given.result) recipe.result = compile(*given.result);
  }
  return parts;
}

std::shared_ptr<MenuProgram> compile_program(const Menu& menu) {
  const CompiledParts parts = compile_parts(menu);
  auto program = std::make_shared<MenuProgram>();
  std::ranges::copy(parts.scales, program->scales.begin());
  for (size_t number = 0; number < menu.networks.size(); ++number) {
    program->networks.at(number) = menu.networks[number].file->network;
  }
  arrange_in_blocks(*program, parts.cuts, parts.recipes);
  return program;
}

void route(CompiledMenu& menu, const RoutingBit& routing) {
  if (routing.bit >= 32) throw Error("there is no routing bit {} for this trigger. Choose 0 to 31.", routing.bit);
  for (const size_t line : routed_lines(routing, menu.line_names)) menu.routing_masks[line] |= 1U << routing.bit;
}

CompiledMenu without_program(const Menu& menu) {
  CompiledMenu compiled{
      .routing_masks = std::vector<uint32_t>(menu.lines.size()), .encoding_key = menu.encoding_key, .tck = menu.tck};
  for (const Line& line : menu.lines) compiled.line_names.push_back(line.name);
  for (const RoutingBit& routing : menu.routing_bits) route(compiled, routing);
  return compiled;
}

Menu completed(Menu menu) {
  menu.lines = with_large_event_line(std::move(menu.lines));
  return menu;
}

}  // namespace

CompiledMenu compile_menu(const Menu& menu) {
  const Menu whole = completed(menu);
  std::shared_ptr<MenuProgram> program = compile_program(whole);
  CompiledMenu compiled = without_program(whole);
  compiled.program = std::move(program);
  return compiled;
}

void check_menu(const Menu& menu) {
  const Menu whole = completed(menu);
  compile_parts(whole);
  without_program(whole);
}

std::vector<uint32_t> fired_lines(const Results& results, uint32_t event) {
  const Rows<uint32_t> words = results.rows<Decisions>(event);
  std::vector<uint32_t> lines;
  for (uint32_t word = 0; word < words.size(); ++word) {
    for (uint32_t bits = words[word]; bits != 0; bits &= bits - 1) lines.push_back(32 * word + lowest_bit(bits));
  }
  return lines;
}

}  // namespace blau
