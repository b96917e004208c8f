#pragma once

// The second step in compiling a cut: names are looked up, definitions, networks and daughters written out, units
// checked, and constants worked out.

#include "host/selection/candidate_shape.hpp"
#include "host/selection/cut_syntax.hpp"
#include "host/selection/variable_list.hpp"

namespace blau {

class MenuReader;

/// The most numbers, names and operators in a cut that has been written out.
inline constexpr size_t max_cut_pieces = 2000;

/// A variable, an operation on its parts, or else a constant. Conditions are 1 or 0, so `and` is their minimum.
struct Expression {
  Quantity quantity;
  /// Or the number of the network to apply.
  double constant = 0;

  const CutVariable* variable = nullptr;
  DaughterPath path = 0;
  std::array<float, max_parts> arguments{};

  Operation operation = Operation::keep;
  /// One or two, or a network's inputs.
  std::vector<Expression> parts;

  bool is_constant() const { return variable == nullptr && parts.empty(); }
};

/// Whether cuts already use the name, so that a definition or a network cannot have it.
bool is_reserved_in_cuts(std::string_view name);

/// The cut of a line or a list, which is a condition. Throws an Error for a fault in the text.
Expression read_cut(MenuReader& menu, const std::string& name, std::string_view cut, const CandidateShape& candidate);

/// The same for an expression of any kind.
Expression read_value(MenuReader& menu, const std::string& name, std::string_view text,
                      const CandidateShape& candidate);

}  // namespace blau
