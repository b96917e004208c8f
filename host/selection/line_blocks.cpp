#include "host/selection/line_blocks.hpp"

#include <algorithm>
#include <set>

#include "device/selection/cut_machine.hpp"

namespace blau {
namespace {

struct Use {
  uint32_t slot;
  const Term* term;
};

/// The terms of a block that have the same observable.
struct SharedTerms {
  std::vector<Use> uses;
  /// The earliest place that one has in its cut.
  size_t place;

  const Term& any() const { return *uses.front().term; }
};

/// Those of the event come first. The rest keep to the order written as far as they can, since whoever wrote a cut
/// knows best which terms reject most.
std::vector<SharedTerms> share_terms(const std::vector<const CompiledCut*>& cuts) {
  std::vector<SharedTerms> shared;
  std::map<std::string_view, size_t> by_code;
  for (uint32_t slot = 0; slot < cuts.size(); ++slot) {
    const std::vector<Term>& terms = cuts[slot]->terms;
    for (size_t place = 0; place < terms.size(); ++place) {
      const std::vector<Instruction>& code = terms[place].code;
      const std::string_view bytes(reinterpret_cast<const char*>(code.data()), code.size() * sizeof(Instruction));
      const auto [entry, is_new] = by_code.emplace(bytes, shared.size());
      if (is_new) shared.push_back({.place = place});
      SharedTerms& same = shared[entry->second];
      same.uses.push_back({slot, &terms[place]});
      same.place = std::min(same.place, place);
    }
  }
  std::stable_sort(shared.begin(), shared.end(), [](const SharedTerms& left, const SharedTerms& right) {
    return std::pair(left.any().reads_candidate, left.place) < std::pair(right.any().reads_candidate, right.place);
  });
  return shared;
}

/// In rising order, the values at which a term can start or cease to hold: its constant, and the next number.
std::vector<float> turning_points(const SharedTerms& shared) {
  std::vector<float> points;
  for (const Use& use : shared.uses) {
    points.insert(points.end(), {use.term->constant, std::nextafter(use.term->constant, infinity)});
  }
  std::sort(points.begin(), points.end());
  return points;
}

LineSet allowed_at(const SharedTerms& shared, float value) {
  LineSet rejecting{};
  for (const auto& [slot, term] : shared.uses) {
    if (operate(term->comparison, value, term->constant) == 0) rejecting = rejecting | LineSet::only(slot);
  }
  return ~rejecting;
}

class BlockWriter {
public:
  BlockWriter(MenuProgram& program, const std::vector<CompiledCut>& cuts) : program_(program), cuts_(cuts) {}

  void add_lines_of(const Source& source) {
    const uint32_t first_block = program_.block_count;
    uint32_t lines = 0;
    for (size_t line = 0; line < cuts_.size(); ++line) {
      if (cuts_[line].source != source) continue;
      if (lines++ % LineSet::slots == 0) program_.blocks.at(program_.block_count++).source = source;
      add_line(program_.blocks[program_.block_count - 1], line);
    }
    for (uint32_t block = first_block; block < program_.block_count; ++block) add_observables(program_.blocks[block]);
  }

  void add_recipe(const CompiledRecipe& given) {
    Recipe& recipe = program_.recipes.at(program_.recipe_count++);
    for (const CompiledCut& list : given.lists) recipe.lists.at(recipe.list_count++) = make_filter(list);
    recipe.combines = given.result.has_value();
    if (given.result) recipe.result = make_filter(*given.result);
  }

private:
  Filter make_filter(const CompiledCut& cut) {
    const uint32_t first = observables_;
    for (const SharedTerms& shared : share_terms({&cut})) add_observable(shared);
    return {cut.source, first, observables_};
  }

  void add_line(LineBlock& block, uint16_t line) {
    const uint32_t slot = block.line_count++;
    program_.types.at(line) = block.source.type;
    block.line_numbers.at(slot) = line;
    block.lines = block.lines | LineSet::only(slot);
    if (cuts_[line].needs_reconstruction) return;
    block.lines_without_reconstruction = block.lines_without_reconstruction | LineSet::only(slot);
  }

  void add_observables(LineBlock& block) {
    block.event_observables = block.candidate_observables = observables_;
    std::vector<const CompiledCut*> cuts;
    for (uint32_t slot = 0; slot < block.line_count; ++slot) cuts.push_back(&cuts_[block.line_numbers[slot]]);
    for (const SharedTerms& shared : share_terms(cuts)) {
      add_observable(shared);
      if (!shared.any().reads_candidate) block.candidate_observables = observables_;
    }
    block.end_observables = observables_;
  }

  void add_observable(const SharedTerms& shared) {
    Observable observable{.first_instruction = instructions_, .first_bin = bins_};
    for (const Use& use : shared.uses) observable.users = observable.users | LineSet::only(use.slot);
    for (const Instruction& instruction : shared.any().code) program_.instructions.at(instructions_++) = instruction;
    observable.end_instruction = instructions_;

    for (const float edge : {std::numeric_limits<float>::quiet_NaN(), -infinity}) {
      add_bin(edge, allowed_at(shared, edge));
    }
    for (const float edge : turning_points(shared)) {
      const LineSet allowed = allowed_at(shared, edge);
      if (allowed != program_.allowed[bins_ - 1]) add_bin(edge, allowed);
    }
    observable.bin_count = bins_ - observable.first_bin;
    program_.observables.at(observables_++) = observable;
  }

  void add_bin(float lower_edge, const LineSet& allowed) {
    program_.lower_edges.at(bins_) = lower_edge;
    program_.allowed.at(bins_++) = allowed;
  }

  MenuProgram& program_;
  const std::vector<CompiledCut>& cuts_;
  uint32_t observables_ = 0, instructions_ = 0, bins_ = 0;
};

}  // namespace

void arrange_in_blocks(MenuProgram& program, const std::vector<CompiledCut>& cuts,
                       const std::vector<CompiledRecipe>& recipes) {
  program.line_count = cuts.size();
  BlockWriter writer(program, cuts);
  std::set<Source> sources;
  for (const CompiledCut& cut : cuts) sources.insert(cut.source);
  for (const Source& source : sources) writer.add_lines_of(source);
  for (const CompiledRecipe& recipe : recipes) writer.add_recipe(recipe);
}

}  // namespace blau
