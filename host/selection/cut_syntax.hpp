#pragma once

// The first step in compiling a cut: from text to a tree of what was written.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace blau {

inline constexpr size_t max_cut_characters = 4000;
inline constexpr size_t max_cut_nesting = 32;

struct Syntax;
using SyntaxTree = std::shared_ptr<const Syntax>;

struct Syntax {
  enum class Kind {
    number,
    name,
    /// A name with arguments in brackets.
    call,
    /// A symbol, `and`, `or` or `not`, with one part or two. A chain of comparisons has become an `and`.
    operation,
    /// A name, a dot, and one part.
    member,
  };

  Kind kind;
  std::string word;
  /// Of the word in the text.
  size_t position;
  std::vector<SyntaxTree> parts;
  double number = 0;
  /// Of all its text, without the brackets around it.
  size_t begin = 0, end = 0;
};

/// The text of a cut or a definition, and what to call it in messages.
struct CutText {
  std::string title;
  std::string_view text;

  /// Throws an Error that shows the place.
  [[noreturn]] void fail(size_t position, std::string_view message) const;
};

/// Whether it is letters, digits and underscores, and starts with no digit.
bool is_identifier(std::string_view word);

/// A blank text gives `true`. Throws an Error if the text is not an expression.
SyntaxTree parse_cut(const CutText& source);

}  // namespace blau
