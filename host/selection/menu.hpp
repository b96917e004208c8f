#pragma once

// A trigger menu as people write it. docs/lines.md describes the language of its cuts.

#include <string>
#include <string_view>
#include <vector>

#include "device/selection/menu_program.hpp"

namespace blau {

struct Line {
  std::string name;
  CandidateType on = CandidateType::event;
  /// A blank one passes everything.
  std::string cut;
  /// The shares of events to keep, from 0 to 1.
  double prescale = 1;
  double postscale = 1;
};

/// A name for a piece of a cut, which any line and any other definition can use.
struct Definition {
  std::string name;
  std::string text;
};

/// Sets a bit, from 0 to 31, when a line fires whose whole name matches a POSIX extended regular expression.
struct RoutingBit {
  uint32_t bit = 0;
  std::string pattern;
};

struct Menu {
  std::vector<Definition> definitions;
  std::vector<Line> lines;
  std::vector<RoutingBit> routing_bits;
  /// For the decision reports: what identifies the table of line names, and the trigger's configuration.
  uint32_t encoding_key = 0;
  uint32_t tck = 0;
};

std::string_view name_of(CandidateType type);

/// Throws an Error for an unknown name.
CandidateType candidate_type_named(std::string_view name);

}  // namespace blau
