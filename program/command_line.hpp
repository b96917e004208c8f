#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace blau {

using Arguments = std::vector<std::string>;

struct Option {
  /// Without dashes. One of them may be empty.
  std::string name, letter;
  /// What the help calls its value. Empty for a switch.
  std::string value;
  /// Empty for an option that the help leaves out.
  std::string help;
  /// Gets each value in turn. An Error that it throws is put after the option's name.
  std::function<void(const std::string&)> take;
};

struct CommandLine {
  /// The help's text before and after the options.
  std::string usage, examples;
  std::vector<Option> options;
  /// Gets each argument that is no option.
  std::function<void(const std::string&)> take_operand;

  /// False if the user only asked for the help, which it has then printed. Throws Error for a bad argument.
  bool parse(const Arguments& arguments) const;
};

/// These throw an Error that says what would do.
uint64_t parse_count(const std::string& text, uint64_t lowest = 0, uint64_t highest = UINT64_MAX);
double parse_number(const std::string& text);
double parse_positive(const std::string& text);
std::vector<std::string> split_at_commas(const std::string& text);

}  // namespace blau
