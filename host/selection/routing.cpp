#include "host/selection/routing.hpp"

#include <regex.h>

#include <array>

#include "stream/error.hpp"

namespace blau {

std::vector<size_t> routed_lines(const RoutingBit& routing, const std::vector<std::string>& line_names) {
  constexpr size_t max_pattern_characters = 4000;
  if (routing.pattern.size() > max_pattern_characters) {
    throw Error("the pattern of routing bit {} has over {} characters. Give the bit several shorter ones.", routing.bit,
                max_pattern_characters);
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
