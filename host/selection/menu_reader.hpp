#pragma once

// Follows the names in a menu from its lines to its lists, and finds the recipes that they need.

#include <map>

#include "host/selection/cut_meaning.hpp"
#include "host/selection/menu.hpp"

namespace blau {

/// The candidates of one source that pass a cut. A list that only filters another has become part of the cut.
struct Selection {
  /// Of the line or list.
  std::string name;
  CandidateShape shape;
  /// Conditions that must all hold.
  std::vector<Expression> cuts;
};

/// As a Recipe.
struct RecipeMeaning {
  std::vector<Selection> lists;
  /// Without it the recipe counts its list.
  std::optional<Selection> result;
};

struct ProbeMeaning {
  Selection selection;
  bool has_all_variables = false;
  std::vector<std::pair<std::string, Expression>> values;
};

struct MenuMeaning {
  std::vector<Selection> lines;
  std::vector<ProbeMeaning> probes;
  /// Those that the lines and probes need, each after those that it needs.
  std::vector<RecipeMeaning> recipes;
};

/// Throws an Error for a fault in any cut, name or list, even one that no line uses.
MenuMeaning understand(const Menu& menu);

/// What a cut can ask of its menu.
class MenuReader {
public:
  struct Parsed {
    std::string_view text;
    SyntaxTree tree;
  };

  explicit MenuReader(const Menu& menu);

  MenuMeaning read_all();
  ProbeMeaning read_probe(const Probe& probe);

  /// These give null for an unknown name.
  const Parsed* definition(std::string_view name) const;
  const MenuNetwork* network(std::string_view name) const;
  const Line* line(std::string_view name) const;

  uint32_t number_of(const MenuNetwork& network) const { return &network - menu_.networks.data(); }

  /// Of the definitions, networks and lines.
  std::vector<std::string> names() const;
  /// Of the types and lists.
  std::vector<std::string> list_names() const;

  /// The number of the recipe that counts a list, or the candidates that pass a line's cut.
  uint32_t count_list(const std::string& name);
  uint32_t count_line(const Line& line);

private:
  Selection read_line(const Line& line);
  Selection list_named(const std::string& name, const std::string& user);
  Selection read_list(const CandidateList& list);
  Selection combine(const CandidateList& list);
  Selection narrow(Selection selection, const std::string& name, std::string_view cut);
  uint32_t count(const std::string& key, const Selection& selection);
  void enter(const std::string& title);

  const Menu& menu_;
  std::map<std::string, Parsed, std::less<>> definitions_;
  std::map<std::string, const Line*, std::less<>> lines_;
  std::map<std::string, const CandidateList*> lists_;

  std::map<std::string, Selection> lists_read_;
  std::map<std::string, uint32_t> counts_;
  std::vector<RecipeMeaning> recipes_;
  /// The lines and lists that are being read, of which each waits for the next.
  std::vector<std::string> waiting_;
};

}  // namespace blau
