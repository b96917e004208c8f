#include "host/selection/routing.hpp"

#include <regex.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "stream/error.hpp"

namespace blau {
namespace {

/// The library writes repeats out, so a few nested ones would fill the memory. This is about the length that it
/// reaches.
double written_out_length(const std::string& pattern) {
  std::vector<double> open_groups;
  double length = 0, last_part = 0;
  for (size_t place = 0; place < pattern.size(); ++place) {
    const char letter = pattern[place];
    if (letter == '(') {
      open_groups.push_back(length);
    } else if (letter == ')' && !open_groups.empty()) {
      last_part = length - open_groups.back();
      open_groups.pop_back();
    } else if (letter == '+' || letter == '{') {
      double copies = 2;
      for (const size_t end = letter == '{' ? std::min(pattern.find('}', place), pattern.size()) : 0; place < end;) {
        copies = std::max(copies, static_cast<double>(std::strtoul(&pattern[++place], nullptr, 10)));
      }
      length += last_part * (copies - 1);
      last_part *= copies;
    } else if (letter != '*' && letter != '?') {
      ++length;
      last_part = 1;
    }
  }
  return length;
}

}  // namespace

std::vector<size_t> routed_lines(const RoutingBit& routing, const std::vector<std::string>& line_names) {
  constexpr size_t max_pattern_characters = 4000;
  if (routing.pattern.size() > max_pattern_characters) {
    throw Error("the pattern of routing bit {} has over {} characters. Give the bit several shorter ones.", routing.bit,
                max_pattern_characters);
  }
  if (written_out_length(routing.pattern) > 2 * max_pattern_characters) {
    throw Error("the pattern of routing bit {} has over {} characters with its repeats written out. Use * for them.",
                routing.bit, 2 * max_pattern_characters);
  }
  regex_t pattern;
  if (const int fault = regcomp(&pattern, routing.pattern.c_str(), REG_EXTENDED); fault != 0) {
    std::array<char, 100> cause{};
    regerror(fault, &pattern, cause.data(), cause.size());
    throw Error("routing bit {} has the pattern '{}': {}. Write a POSIX extended regular expression, such as '.*Lumi'.",
                routing.bit, routing.pattern, cause.data());
  }
  std::vector<size_t> lines;
  for (size_t line = 0; line < line_names.size(); ++line) {
    const std::string& name = line_names[line];
    regmatch_t match{};
    if (regexec(&pattern, name.c_str(), 1, &match, 0) != 0) continue;
    if (static_cast<size_t>(match.rm_eo - match.rm_so) == name.size()) lines.push_back(line);
  }
  regfree(&pattern);
  return lines;
}

}  // namespace blau
