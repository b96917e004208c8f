#pragma once

#include <span>
#include <string>
#include <string_view>

#include "device/selection/menu_program.hpp"

namespace blau {

/// What kind of value a part of a cut has: true or false, or a number with a dimension.
struct Quantity {
  bool is_condition = false;
  /// The powers of mm and MeV.
  int length = 0, energy = 0;

  bool operator==(const Quantity&) const = default;

  /// Such as "mm" or "MeV**2". It is "true or false" for a condition, and empty for a plain number.
  std::string unit() const;
};

/// What a variable takes in brackets.
enum class VariableArguments { none, masses, divisor, list };

/// A name that cuts can use.
struct CutVariable {
  /// "event", "velo_track", "track", "pair", "photon", "photon_pair" or "jet". Those of the event serve in every cut.
  std::string_view owner;
  std::string_view name;
  /// As people see it, such as "(K, pi)". Empty for most.
  std::string_view arguments;
  Quantity quantity;
  std::string_view meaning;
  Variable variable;
  VariableArguments takes;
  bool needs_reconstruction;
};

/// Grouped by owner.
std::span<const CutVariable> cut_variables();

}  // namespace blau
