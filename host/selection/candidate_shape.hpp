#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/selection/menu_program.hpp"

namespace blau {

/// What all candidates of a list have in common, which is all that a cut needs to know of them.
struct CandidateShape {
  Source source{};
  /// Its tracks and photons. 0 for what cannot be a daughter.
  uint32_t parts = 0;
  /// None, or two.
  std::vector<CandidateShape> daughters;

  /// Whose variables it has, as in CutVariable.
  std::string_view owner() const;
};

std::string_view name_of(CandidateType type);

/// Of the types that a menu can name, which are all but the combinations.
std::vector<std::string> candidate_type_names();
std::optional<CandidateShape> shape_of_type(std::string_view name);

}  // namespace blau
