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
  /// Only for one of BLAU_SEQUENCES: its parameters and menu, as the text of a sequence file without steps.
  std::string_view settings;
};

/// Those of BLAU_SEQUENCES. The build writes this function.
std::vector<ShippedSequence> built_in_sequences();

/// Blau's own, and then those.
std::span<const ShippedSequence> shipped_sequences();

/// These throw an Error for an unknown name.
const ShippedSequence& shipped_sequence_named(std::string_view name);
Sequence shipped_sequence(std::string_view name);

}  // namespace blau
