#include "host/selection/cut_syntax.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "stream/error.hpp"

namespace blau {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

constexpr std::string_view symbols[] = {"**", "<=", ">=", "==", "!=", "<", ">", "+", "-", "*", "/", "(", ")", ",", "."};

/// The remedy for a character that means something in other languages.
std::string_view instead_of(char letter) {
  // clang-format off
  switch (letter) {
    case '&': return "Write 'and'.";
    case '|': return "Write 'or', or abs(...).";
    case '!': case '~': return "Write 'not'.";
    case '=': return "Compare with '==', '<=' or '>='.";
    case '^': return "Write a power as x**2.";
    case '"': case '\'': return "Remove the quotation marks.";
    case '[': case ']': case '{': case '}': return "Use round brackets.";
    default: return "Remove it.";
  }
  // clang-format on
}

/// What word processors, slides and web pages put in place of plain characters.
struct Lookalike {
  std::initializer_list<std::string_view> forms;
  std::string_view what, remedy;
};

const Lookalike lookalikes[] = {
    {{"\u2212", "\u2010", "\u2011", "\u2013", "\u2014"}, "a typographic dash", "Write '-'."},
    {{"\u2264", "\u2A7D"}, "a less-or-equal sign", "Write '<='."},
    {{"\u2265", "\u2A7E"}, "a greater-or-equal sign", "Write '>='."},
    {{"\u2260"}, "a not-equal sign", "Write '!='."},
    {{"\u00D7", "\u00B7", "\u22C5", "\u2217"}, "a multiplication sign", "Write '*'."},
    {{"\u00B2"}, "a raised 2", "Write '**2', or 'chi2' in a name."},
    {{"\u00B5", "\u03BC"}, "a Greek mu", "Write 'mu' for a muon, and 'um' for the unit."},
    {{"\u03C0", "\u03B7", "\u03C6", "\u03D5", "\u03C7"}, "a Greek letter", "Spell it out, as in pi, eta, phi or chi2."},
    {{"\u2018", "\u2019", "\u201C", "\u201D"}, "a curly quotation mark", "Remove it."},
    {{"\u00A0", "\u2009", "\u202F", "\u3000"}, "a no-break or other special space", "Type a plain space."},
    {{"\u200B", "\u2060", "\uFEFF", "\u00AD"}, "an invisible character", "Remove it, or type this part again."},
};

/// The message for a text that starts with a character outside printable ASCII.
std::string about_foreign_character(std::string_view rest) {
  for (const Lookalike& lookalike : lookalikes) {
    for (const std::string_view form : lookalike.forms) {
      if (rest.starts_with(form)) return fmt::format("this is {}. {}", lookalike.what, lookalike.remedy);
    }
  }
  return "this character is not plain ASCII. Type it again, or remove it.";
}

/// Descends through the levels of precedence, which are Python's.
class Parser {
public:
  explicit Parser(const CutText& source) : source_(source) { advance(); }

  SyntaxTree whole() {
    if (token_.empty()) return node(Syntax::Kind::name, "true", 0, 0, {});
    SyntaxTree tree = disjunction();
    if (token_ == ")") fail("this bracket was never opened. Remove it, or add a '('.");
    if (!token_.empty()) fail_to_join();
    return tree;
  }

private:
  using Level = SyntaxTree (Parser::*)();
  using Words = std::initializer_list<std::string_view>;

  /// Its text runs from `begin` to the last token that was taken.
  SyntaxTree node(Syntax::Kind kind, std::string_view word, size_t position, size_t begin,
                  std::vector<SyntaxTree> parts, double number = 0) const {
    return std::make_shared<Syntax>(Syntax{kind, std::string(word), position, std::move(parts), number, begin, taken_});
  }

  [[noreturn]] void fail(std::string_view message) const { source_.fail(position_, message); }

  [[noreturn]] void fail_to_join() const {
    if (token_ == ",") fail("a comma only parts a function's arguments. Write decimals as 2.5, and join with 'and'.");
    fail(fmt::format(
        "an operator is missing before '{}'. Join conditions with 'and' or 'or', and write a unit as 2*GeV.", token_));
  }

  size_t next_position() const {
    return std::min(source_.text.find_first_not_of(" \t\r\n", position_ + token_.size()), source_.text.size());
  }

  /// Moves to the next token, which is empty at the end.
  void advance() {
    taken_ = position_ + token_.size();
    position_ = next_position();
    const std::string_view rest = source_.text.substr(position_);
    token_ = rest.substr(0, rest.empty() ? 0 : token_length(rest));
  }

  size_t token_length(std::string_view rest) {
    is_number_ = is_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1]));
    if (is_number_) {
      const auto result = std::from_chars(rest.data(), rest.data() + rest.size(), number_);
      if (result.ec != std::errc{}) fail("this number is out of range. Keep numbers between 1e-38 and 1e38.");
      return result.ptr - rest.data();
    }
    if (is_word_letter(rest[0])) return std::find_if_not(rest.begin(), rest.end(), is_word_letter) - rest.begin();
    for (const std::string_view symbol : symbols) {
      if (rest.starts_with(symbol)) return symbol.size();
    }
    if (rest[0] < ' ' || rest[0] > '~') fail(about_foreign_character(rest));
    fail(fmt::format("'{}' means nothing in a cut. {}", rest[0], instead_of(rest[0])));
  }

  bool at(Words words) const { return std::find(words.begin(), words.end(), token_) != words.end(); }

  SyntaxTree nested(Level level) {
    if (++nesting_ > max_cut_nesting) {
      fail(fmt::format("this is nested more than {} deep. Simplify the cut.", max_cut_nesting));
    }
    SyntaxTree tree = (this->*level)();
    --nesting_;
    return tree;
  }

  /// Takes the operator at hand, and the operand after it.
  SyntaxTree operation(size_t begin, std::vector<SyntaxTree> parts, Level operand, bool is_nested = false) {
    const std::string_view word = token_;
    const size_t position = position_;
    advance();
    parts.push_back(is_nested ? nested(operand) : (this->*operand)());
    return node(Syntax::Kind::operation, word, position, begin, std::move(parts));
  }

  SyntaxTree left_to_right(Words operators, Level operand) {
    const size_t begin = position_;
    SyntaxTree tree = (this->*operand)();
    while (at(operators)) tree = operation(begin, {tree}, operand);
    return tree;
  }

  SyntaxTree disjunction() { return left_to_right({"or"}, &Parser::conjunction); }
  SyntaxTree conjunction() { return left_to_right({"and"}, &Parser::negation); }
  SyntaxTree negation() { return at({"not"}) ? operation(position_, {}, &Parser::negation, true) : comparison(); }

  SyntaxTree comparison() {
    const size_t begin = position_;
    size_t left_begin = begin;
    SyntaxTree left = sum();
    SyntaxTree chain;
    while (at({"<", "<=", ">", ">=", "==", "!="})) {
      const size_t right_begin = next_position();
      const SyntaxTree link = operation(std::exchange(left_begin, right_begin), {left}, &Parser::sum);
      left = link->parts[1];
      chain = chain ? node(Syntax::Kind::operation, "and", link->position, begin, {chain, link}) : link;
    }
    return chain ? chain : left;
  }

  SyntaxTree sum() { return left_to_right({"+", "-"}, &Parser::product); }
  SyntaxTree product() { return left_to_right({"*", "/"}, &Parser::signed_value); }
  SyntaxTree signed_value() { return at({"+", "-"}) ? operation(position_, {}, &Parser::signed_value, true) : power(); }

  SyntaxTree power() {
    const size_t begin = position_;
    SyntaxTree base = primary();
    return at({"**"}) ? operation(begin, {base}, &Parser::signed_value, true) : base;
  }

  void close_bracket(size_t opened) {
    if (token_.empty()) source_.fail(opened, "this bracket is never closed. Add a ')'.");
    if (token_ != ")") fail_to_join();
    advance();
  }

  SyntaxTree primary() {
    if (token_.empty()) fail("the text ends where a value should follow. Complete it.");
    const std::string_view word = token_;
    const size_t position = position_;
    const double number = number_;
    const bool is_number = is_number_;
    if (!is_number && word != "(" && (!is_identifier(word) || at({"and", "or", "not"}))) {
      fail(fmt::format("a value is missing before '{}'. Put a number, a variable or a bracket here.", word));
    }
    advance();
    if (is_number) return node(Syntax::Kind::number, word, position, position, {}, number);
    if (word == "(") {
      SyntaxTree inside = nested(&Parser::disjunction);
      close_bracket(position);
      return inside;
    }
    if (at({"."})) {
      advance();
      return node(Syntax::Kind::member, word, position, position, {nested(&Parser::primary)});
    }
    return at({"("}) ? node(Syntax::Kind::call, word, position, position, arguments())
                     : node(Syntax::Kind::name, word, position, position, {});
  }

  /// As in mass(K+, pi-), where the signs would otherwise pass for unfinished sums.
  void refuse_charge() const {
    constexpr std::string_view particles[] = {"e", "mu", "pi", "K", "p"};
    if (std::ranges::count(particles, token_) == 0) return;
    const size_t sign = position_ + token_.size(), after = source_.text.find_first_not_of(' ', sign + 1);
    if (after == std::string_view::npos || (source_.text[sign] != '+' && source_.text[sign] != '-')) return;
    if (source_.text[after] != ',' && source_.text[after] != ')') return;
    source_.fail(sign, "a particle's name has no charge here. Write it as in mass(K, pi), and cut on 'charge' apart.");
  }

  std::vector<SyntaxTree> arguments() {
    const size_t opened = position_;
    std::vector<SyntaxTree> list;
    do {
      advance();
      refuse_charge();
      list.push_back(nested(&Parser::disjunction));
    } while (at({","}));
    close_bracket(opened);
    return list;
  }

  const CutText& source_;
  std::string_view token_;
  /// Where the token starts, and where the one before it ended.
  size_t position_ = 0, taken_ = 0;
  bool is_number_ = false;
  double number_ = 0;
  size_t nesting_ = 0;
};

}  // namespace

void CutText::fail(size_t position, std::string_view message) const {
  constexpr size_t reach = 50;
  const size_t begin = position > reach ? position - reach : 0;
  const std::string_view lead = begin > 0 ? "..." : "";
  std::string shown(text.substr(begin, 2 * reach));
  // One mark for each character of UTF-8, rather than for each byte.
  std::erase_if(shown, [](char byte) { return (byte & 0xC0) == 0x80; });
  for (char& letter : shown) {
    if (letter < ' ' || letter > '~') letter = letter >= '\t' && letter <= '\r' ? ' ' : '?';
  }
  throw Error("{}, at character {}: {}\n  {}{}{}\n  {}^", title, position + 1, message, lead, shown,
              begin + 2 * reach < text.size() ? "..." : "", std::string(lead.size() + position - begin, ' '));
}

bool is_identifier(std::string_view word) {
  return !word.empty() && !is_digit(word[0]) && std::all_of(word.begin(), word.end(), is_word_letter);
}

SyntaxTree parse_cut(const CutText& source) {
  if (source.text.size() > max_cut_characters) {
    throw Error("{} has {} characters, and the limit is {}. Move parts of it into definitions.", source.title,
                source.text.size(), max_cut_characters);
  }
  return Parser(source).whole();
}

}  // namespace blau
