#pragma once

#include <span>
#include <string_view>

#include "stream/sequence.hpp"

namespace blau {

struct ShippedSequence {
  std::string_view name;
  std::string_view purpose;
  Sequence (*make)(std::string_view name);
};

std::span<const ShippedSequence> shipped_sequences();

/// Throws an Error for an unknown name.
Sequence shipped_sequence(std::string_view name);

}  // namespace blau
