#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace blau {

/// A failure that the user can mend. Its message names the thing, the cause and the remedy.
class Error : public std::runtime_error {
public:
  template <class... Values>
  explicit Error(fmt::format_string<Values...> format, Values&&... values)
      : std::runtime_error(fmt::format(format, std::forward<Values>(values)...)) {}
};

/// The remedy for a name that is not among `known`: "Did you mean 'x'?" if one is close, or else the choices.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

}  // namespace blau
