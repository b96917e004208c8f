#include "stream/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace blau {
namespace {

/// The number of letters to insert, remove or replace, ignoring case.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column <= to.size(); ++column) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[column - 1]));
      const size_t replaced = diagonal + (same ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view name, const std::vector<std::string>& known) {
  if (known.empty()) return "There are none to choose from.";
  const auto closest = std::min_element(known.begin(), known.end(), [&](const auto& left, const auto& right) {
    return edit_distance(name, left) < edit_distance(name, right);
  });
  if (edit_distance(name, *closest) <= 1 + name.size() / 4) return fmt::format("Did you mean '{}'?", *closest);
  return fmt::format("Choose from: {}.", fmt::join(known, ", "));
}

}  // namespace blau
