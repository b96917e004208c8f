#include "program/command_line.hpp"

#include <algorithm>
#include <boost/program_options/cmdline.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <charconv>

#include "stream/error.hpp"

namespace blau {
namespace {

namespace options = boost::program_options;

/// As Boost names it.
std::string key_of(const Option& option) { return option.name.empty() ? "-" + option.letter : option.name; }

std::string spelling_of(const Option& option) {
  if (option.name.empty()) return "-" + option.letter;
  return option.letter.empty() ? "--" + option.name : fmt::format("-{}, --{}", option.letter, option.name);
}

void print_help(const CommandLine& command) {
  fmt::print("{}\n\nOptions:\n", command.usage);
  for (const Option& option : command.options) {
    if (!option.help.empty()) fmt::print("  {:<34}{}\n", spelling_of(option) + " " + option.value, option.help);
  }
  fmt::print("  {:<34}Print this help\n\nExamples:\n{}\n", "-h, --help", command.examples);
}

std::vector<options::option> split(const CommandLine& command, const Arguments& arguments) {
  options::options_description known;
  std::vector<std::string> offered{"--help"};
  for (const Option& option : command.options) {
    const std::string names = option.letter.empty() ? option.name : option.name + "," + option.letter;
    known.add_options()(names.c_str(), new options::untyped_value(option.value.empty()));
    if (!option.help.empty()) offered.push_back(option.name.empty() ? key_of(option) : "--" + option.name);
  }
  try {
    // An abbreviation that works today would break when an option is added.
    const int style = options::command_line_style::unix_style & ~options::command_line_style::allow_guessing;
    return options::command_line_parser(arguments).options(known).style(style).run().options;
  } catch (const options::unknown_option& unknown) {
    const std::string name = unknown.get_option_name().substr(0, unknown.get_option_name().find('='));
    throw Error("there is no option '{}'. {}", name, suggest(name, offered));
  } catch (const options::error& error) {
    throw Error("{}. See --help for what it takes.", error.what());
  }
}

template <class Number>
bool read_whole(const std::string& text, Number& number) {
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size();
}

}  // namespace

bool CommandLine::parse(const Arguments& arguments) const {
  const auto asks_for_help = [](const std::string& argument) { return argument == "-h" || argument == "--help"; };
  if (std::any_of(arguments.begin(), arguments.end(), asks_for_help)) {
    print_help(*this);
    return false;
  }
  for (const options::option& given : split(*this, arguments)) {
    const std::string value = given.value.empty() ? "" : given.value.front();
    const auto option = std::find_if(options.begin(), options.end(),
                                     [&](const Option& candidate) { return key_of(candidate) == given.string_key; });
    if (option == options.end()) {
      take_operand(value);
      continue;
    }
    try {
      if (!option->value.empty() && (value.empty() || value.starts_with("--"))) {
        throw Error("its value is missing. Give {}.", option->value);
      }
      option->take(value);
    } catch (const Error& error) {
      throw Error("{}: {}", spelling_of(*option), error.what());
    }
  }
  return true;
}

uint64_t parse_count(const std::string& text, uint64_t lowest, uint64_t highest) {
  uint64_t count = 0;
  if (read_whole(text, count) && count >= lowest && count <= highest) return count;
  const std::string limit = highest == UINT64_MAX ? "up" : fmt::format("to {}", highest);
  throw Error("'{}' will not do. Give a whole number from {} {}.", text, lowest, limit);
}

double parse_number(const std::string& text) {
  double number = 0;
  if (!read_whole(text, number)) throw Error("'{}' will not do. Give a number, such as 2.5.", text);
  return number;
}

double parse_positive(const std::string& text) {
  const double number = parse_number(text);
  if (!(number > 0)) throw Error("'{}' will not do. Give a number above 0.", text);
  return number;
}

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == ',') {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  if (std::find(parts.begin(), parts.end(), "") != parts.end()) {
    throw Error("'{}' has an empty entry. Remove the spare comma.", text);
  }
  return parts;
}

}  // namespace blau
