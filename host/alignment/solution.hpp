#pragma once

// Solves the alignment's normal equations.

#include "host/alignment/alignment_sums.hpp"

namespace blau {

/// A movement from the given geometry, in mm or radians. Its error includes what the fit's own model leaves.
struct Constant {
  uint32_t part;
  Freedom freedom;
  double value, error;

  /// As in a misalignment's file, such as "ut_layers.2.x_um".
  std::string name() const;
};

struct Solution {
  /// By part. Those of the VELO's halves say what its modules have in common, and are not to be applied as well.
  std::vector<Constant> constants;
  /// Against no movement at all.
  double chi2 = 0;
  uint32_t degrees_of_freedom = 0;
  /// In errors: the largest constant, and the largest change of one since the pass before.
  double largest_constant = 0, largest_step = 0;
  /// The one that made that change.
  Constant most_moved{};

  static auto sums(auto& self) {
    return std::tie(self.constants, self.chi2, self.degrees_of_freedom, self.largest_constant, self.largest_step,
                    self.most_moved);
  }

  /// Whether the constants together, or any one of them, are five standard deviations from the given geometry.
  bool is_significant() const;
  Movements movements() const;
};

/// The sums come from the `given` geometry with these movements.
Solution solve_alignment(const AlignmentSums& sums, const Geometry& given, const Movements& movements);

/// What tracks cannot see, or see too poorly, and how each is fixed.
std::vector<std::string> constrained_movements();

}  // namespace blau
