#include "host/selection/cut_terms.hpp"

#include <algorithm>

#include "host/selection/menu_reader.hpp"

namespace blau {
namespace {

/// A piece of a cut or a definition, and the way to the daughter that it is about, such as "first.".
struct Piece {
  const Syntax& syntax;
  std::string_view source;
  std::string path;

  Piece part(size_t index, const std::string& step = "") const { return {*syntax.parts[index], source, path + step}; }

  bool is(Syntax::Kind kind, std::initializer_list<std::string_view> words) const {
    return syntax.kind == kind && std::ranges::find(words, syntax.word) != words.end();
  }

  std::string text() const {
    const std::string words(source.substr(syntax.begin, syntax.end - syntax.begin));
    const bool needs_brackets = syntax.kind == Syntax::Kind::operation || syntax.kind == Syntax::Kind::number;
    return path.empty() || !needs_brackets ? path + words : path + "(" + words + ")";
  }
};

class TermFinder {
public:
  TermFinder(const Menu& menu, const CandidateList& list)
      : reader_(menu), name_(list.name), shape_(reader_.read_probe({.list = list}).selection.shape) {}

  void add_terms(const Piece& piece, std::vector<CutTerm>& terms) {
    if (const std::optional<Piece> inner = unwrap(piece)) return add_terms(*inner, terms);
    if (piece.is(Syntax::Kind::operation, {"and"})) {
      add_terms(piece.part(0), terms);
      return add_terms(piece.part(1), terms);
    }
    if (piece.is(Syntax::Kind::name, {"true"})) return;
    add_values(piece, terms.emplace_back(CutTerm{piece.text()}).values);
  }

private:
  /// What a definition's name stands for, or what follows a daughter's.
  std::optional<Piece> unwrap(const Piece& piece) const {
    if (piece.syntax.kind == Syntax::Kind::member) return piece.part(0, piece.syntax.word + ".");
    const auto* definition = piece.syntax.kind == Syntax::Kind::name ? reader_.definition(piece.syntax.word) : nullptr;
    if (definition == nullptr) return std::nullopt;
    return Piece{*definition->tree, definition->text, piece.path};
  }

  void add_values(const Piece& condition, std::vector<CutTerm::Value>& values) {
    if (const std::optional<Piece> inner = unwrap(condition)) return add_values(*inner, values);
    const size_t parts = condition.syntax.parts.size();
    const bool is_reduction = condition.is(Syntax::Kind::call, {"all", "any"});
    if (is_reduction && parts == 1) {
      for (const char* daughter : {"first.", "second."}) add_values(condition.part(0, daughter), values);
    } else if (is_reduction || condition.is(Syntax::Kind::operation, {"and", "or", "not"})) {
      for (size_t part = 0; part < parts; ++part) add_values(condition.part(part), values);
    } else if (condition.syntax.kind == Syntax::Kind::operation) {
      for (size_t side = 0; side < parts; ++side) add_value(condition.part(side), values);
    } else {
      add_value(condition, values);
    }
  }

  void add_value(const Piece& piece, std::vector<CutTerm::Value>& values) {
    const std::string text = piece.text();
    const Expression value = read_value(reader_, name_, text, shape_);
    if (value.is_constant() || std::ranges::find(values, text, &CutTerm::Value::text) != values.end()) return;
    values.push_back({text, value.quantity});
  }

  MenuReader reader_;
  std::string name_;
  CandidateShape shape_;
};

}  // namespace

std::vector<CutTerm> terms_of(const Menu& menu, const CandidateList& list) {
  TermFinder finder(menu, list);
  std::vector<CutTerm> terms;
  finder.add_terms({*parse_cut({"the cut of " + list.name, list.cut}), list.cut}, terms);
  return terms;
}

}  // namespace blau
