#pragma once

// The candidates that a menu builds from others.

#include "device/event/candidates.hpp"
#include "device/selection/menu_program.hpp"

namespace blau {

/// Names any candidate of an event, by the table of its type and its row there.
struct alignas(4) Candidate {
  CandidateType type;
  uint16_t row;

  BLAU_DEVICE Candidate(CandidateType its_type, uint32_t its_row) : type(its_type), row(its_row) {}
  Candidate() = default;
  bool operator==(const Candidate&) const = default;
};

/// The tracks and photons that a candidate is made of: its first daughter's, and then its second's.
struct Parts {
  uint32_t count;
  std::array<Candidate, max_parts> singles;
  /// In MeV, each where it was made.
  std::array<Vector3, max_parts> momenta;
};

struct Combination {
  /// Its vertex and flight. `first`, `second` and `kinds` are not used.
  TrackPair pair;
  std::array<Candidate, 2> daughters;
  Parts parts;
  /// Which of the menu's recipes made it.
  uint32_t recipe;
};

/// Those of one recipe after another.
struct Combinations : Table<Combination> {
  static constexpr TableInfo info{.name = "combinations", .typical_rows = 32, .max_rows = 8192};
};

/// One row for each of the menu's recipes: how many candidates it counted or made.
struct RecipeCounts : Table<uint32_t> {
  static constexpr TableInfo info{.name = "recipe_counts", .typical_rows = max_recipes, .max_rows = max_recipes};
};

}  // namespace blau
