#pragma once

// A cut taken apart in its author's own words, to say why a candidate failed it.

#include "host/selection/menu.hpp"
#include "host/selection/variable_list.hpp"

namespace blau {

struct CutTerm {
  struct Value {
    std::string text;
    Quantity quantity;
  };

  /// One of the conditions that `and` joins, with the definitions around it written out.
  std::string text;
  /// What it compares or tests, less the constants.
  std::vector<Value> values;
};

/// The terms of a list's cut, in the order written. The list need not be the menu's, but its cut must be valid there.
std::vector<CutTerm> terms_of(const Menu& menu, const CandidateList& list);

}  // namespace blau
