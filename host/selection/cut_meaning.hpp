#pragma once

// The second step in compiling a cut: names are looked up, definitions and daughters written out, units checked, and
// constants worked out.

#include <map>

#include "host/selection/cut_syntax.hpp"
#include "host/selection/menu.hpp"
#include "host/selection/variable_list.hpp"

namespace blau {

/// The most numbers, names and operators in a cut that has been written out.
inline constexpr size_t max_cut_pieces = 2000;

/// A variable, an operation on one part or two, or else a constant. Conditions are 1 or 0, so `and` is their minimum.
struct Expression {
  Quantity quantity;
  double constant = 0;

  const CutVariable* variable = nullptr;
  Subject subject = Subject::candidate;
  std::array<float, 2> arguments{};

  Operation operation = Operation::keep;
  std::vector<Expression> parts;

  bool is_constant() const { return variable == nullptr && parts.empty(); }
};

/// Knows a menu's definitions, which must outlive it. Both functions throw an Error for a fault in the text.
class CutReader {
public:
  struct Parsed {
    std::string_view text;
    SyntaxTree tree;
  };
  using Definitions = std::map<std::string, Parsed, std::less<>>;

  explicit CutReader(const std::vector<Definition>& definitions);

  /// The line's cut, which is a condition.
  Expression read(const Line& line) const;

private:
  Definitions definitions_;
};

}  // namespace blau
