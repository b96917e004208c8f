#pragma once

// A trigger menu as people write it. docs/lines.md describes the language of its cuts.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace blau {

struct NetworkFile;

struct Line {
  std::string name;
  /// A type of candidate, or one of the menu's lists.
  std::string on = "event";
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

/// The candidates that pass a cut: those of one type or list, or the combinations of one each of two.
struct CandidateList {
  std::string name;
  std::vector<std::string> on;
  std::string cut;
};

/// A cut calls it by its name, and it works out its own inputs.
struct MenuNetwork {
  std::string name;
  std::shared_ptr<const NetworkFile> file;
  /// If it was read from a file of its own.
  std::string path;
};

/// Sets a bit, from 0 to 31, when a line fires whose whole name matches a POSIX extended regular expression.
struct RoutingBit {
  uint32_t bit = 0;
  std::string pattern;
};

/// Candidates that someone wants to look at, and what of them. It decides nothing, and is neither saved nor hashed.
struct Probe {
  /// It may also be on a line, and then starts from the candidates that pass that line's cut.
  CandidateList list;
  std::vector<Definition> values;
  /// Of the candidates' type, as far as they take no arguments.
  bool has_all_variables = false;
};

struct Menu {
  std::vector<Definition> definitions;
  std::vector<Line> lines;
  std::vector<CandidateList> lists;
  std::vector<MenuNetwork> networks;
  std::vector<RoutingBit> routing_bits;
  std::vector<Probe> probes;
  /// For the decision reports: what identifies the table of line names, and the trigger's configuration.
  uint32_t encoding_key = 0;
  uint32_t tck = 0;
};

}  // namespace blau
