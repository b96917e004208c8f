#pragma once

// The third step in compiling a cut: from its meaning to terms, each with the instructions for its observable.

#include "host/selection/menu_reader.hpp"

namespace blau {

/// It holds if the value that the code gives compares with the constant in this way.
struct Term {
  std::vector<Instruction> code;
  Operation comparison;
  float constant;
  bool reads_candidate;
};

struct CompiledCut {
  Source source;
  bool needs_reconstruction;
  /// In the order written. All must hold.
  std::vector<Term> terms;
};

/// As a Recipe.
struct CompiledRecipe {
  std::vector<CompiledCut> lists;
  std::optional<CompiledCut> result;
};

/// These throw an Error if the line or list of that name needs more than the machine's stack.
CompiledCut compile_cut(const Selection& selection);
std::vector<Instruction> compile_value(std::string_view name, const Expression& value);

bool needs_reconstruction(const Expression& value);

}  // namespace blau
