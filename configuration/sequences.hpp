#pragma once

#include <span>
#include <string_view>

#include "stream/sequence.hpp"

namespace blau {

struct ShippedSequence {
  std::string_view name;
  std::string_view purpose;
  Sequence (*make)(std::string_view name);
  /// A file in configuration/menus/, if it makes decisions.
  std::string_view menu;
};

std::span<const ShippedSequence> shipped_sequences();

/// These throw an Error for an unknown name.
const ShippedSequence& shipped_sequence_named(std::string_view name);
Sequence shipped_sequence(std::string_view name);

}  // namespace blau
