#include "host/selection/routing.hpp"

// The library writes repeats out, with about one state for each character, and stops at this many.
#define _GLIBCXX_REGEX_STATE_LIMIT 10000

#include <regex>

#include "host/selection/cut_syntax.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

std::regex compile_pattern(const RoutingBit& routing) {
  constexpr size_t max_pattern_characters = 4000;
  if (routing.pattern.size() > max_pattern_characters) {
    throw Error("the pattern of routing bit {} has over {} characters. Give the bit several shorter ones.", routing.bit,
                max_pattern_characters);
  }
  try {
    // The library's count of repeats overflows without a word.
    static const std::regex huge_count(R"(\{([0-9]*,)?[0-9]{6})");
    if (std::regex_search(routing.pattern, huge_count)) throw std::regex_error(std::regex_constants::error_space);
    // Without the last flag, as with the C library's regcomp, a pattern of a few dozen characters can take hours.
    return std::regex(routing.pattern, std::regex::extended | std::regex::nosubs | std::regex_constants::__polynomial);
  } catch (const std::regex_error& error) {
    if (error.code() == std::regex_constants::error_space) {
      throw Error("the pattern of routing bit {} has over {} parts with its repeats written out. Use * for them.",
                  routing.bit, _GLIBCXX_REGEX_STATE_LIMIT);
    }
    throw Error(
        "routing bit {} has the pattern '{}', in which a bracket, repeat or backslash is out of place. Write a POSIX "
        "extended regular expression, such as '.*Lumi'.",
        routing.bit, routing.pattern);
  }
}

}  // namespace

std::vector<size_t> routed_lines(const RoutingBit& routing, const std::vector<std::string>& line_names) {
  const std::regex pattern = compile_pattern(routing);
  // A menu may have a pattern for each of its lines that is just the line's name.
  const bool is_name = is_identifier(routing.pattern);
  std::vector<size_t> lines;
  for (size_t line = 0; line < line_names.size(); ++line) {
    const std::string& name = line_names[line];
    if (is_name ? name == routing.pattern : std::regex_match(name, pattern)) lines.push_back(line);
  }
  return lines;
}

}  // namespace blau
