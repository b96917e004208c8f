#pragma once

// The normal equations of the alignment: the first and second derivatives of the tracks' chi2 by the constants.

#include <vector>

#include "host/alignment/hits_near_tracks.hpp"
#include "host/alignment/known_decays.hpp"
#include "host/conditions/movement.hpp"

namespace blau {

/// The movements that derivatives are taken for, and a value for each.
inline constexpr std::array<Freedom, 4> aligned_freedoms{along_x, along_y, along_z, about_z};
using PerFreedom = std::array<double, aligned_freedoms.size()>;

/// How far a part is taken to lie from the given geometry before any track is seen. They are the sums' units.
constexpr PerFreedom survey_errors(uint32_t part) {
  constexpr double turn = 1e-3;
  const double shift = part < ut_layers.first ? 200 * um : 1 * mm;
  return {shift, shift, shift, turn};
}

/// Half the first derivatives, by part.
using Gradient = std::array<PerFreedom, part_count>;

/// Some of the events. How the gradient scatters from one group to the next gives the errors of the constants.
struct EventGroup {
  Gradient gradient{};
  uint64_t events = 0;

  static auto sums(auto& self) { return std::tie(self.gradient, self.events); }
};

/// The equations of one mass peak, for the two curvatures and the peak's place. Their solution makes `gradient` vanish.
struct MassSums {
  Triple gradient{};
  /// The gradient's derivatives and its covariance, row by row.
  std::array<double, 9> slope{}, variance{};
  uint64_t candidates = 0;

  static auto sums(auto& self) { return std::tie(self.gradient, self.slope, self.variance, self.candidates); }
};

/// Each term is rounded to a multiple of 2^-20, which doubles add without any error up to 2^33. That takes millions of
/// events, and until then no result depends on their order, or on how threads, files and ranks share them.
struct AlignmentSums {
  /// For each freedom of one part, and each of another.
  using Block = std::array<PerFreedom, aligned_freedoms.size()>;

  /// So many give an error to 4% of itself.
  std::vector<EventGroup> groups = std::vector<EventGroup>(256);
  /// Half the second derivatives are this matrix plus its transpose, so that a term need be added in one place only.
  std::vector<Block> blocks = std::vector<Block>(size_t{part_count} * part_count);
  std::vector<uint64_t> hits = std::vector<uint64_t>(part_count);
  std::vector<HitsNearTracks> near_tracks = std::vector<HitsNearTracks>(part_count);
  std::array<MassSums, known_decays.size()> peaks;
  uint64_t long_tracks = 0, velo_tracks = 0, vertices = 0;

  static auto sums(auto& self) {
    return std::tie(self.groups, self.blocks, self.hits, self.near_tracks, self.peaks, self.long_tracks,
                    self.velo_tracks, self.vertices);
  }

  static double rounded(double term) {
    constexpr double large = 0x1.8p32;
    return term + large - large;
  }

  /// Of one event. `key` chooses its group, and must depend on that event alone.
  void add_gradient(size_t key, const Gradient& gradient) {
    EventGroup& group = groups[key % groups.size()];
    ++group.events;
    for (uint32_t part = 0; part < part_count; ++part) {
      for (size_t k = 0; k < aligned_freedoms.size(); ++k) group.gradient[part][k] += rounded(gradient[part][k]);
    }
  }

  /// By value, so that the compiler knows that they are not in the block.
  void add_product(uint32_t part, uint32_t other_part, double factor, PerFreedom derivatives, PerFreedom others) {
    Block& block = blocks[part * part_count + other_part];
    for (size_t row = 0; row < block.size(); ++row) {
      for (size_t k = 0; k < others.size(); ++k) block[row][k] += rounded(factor * derivatives[row] * others[k]);
    }
  }

  double curvature(uint32_t part, size_t freedom, uint32_t other_part, size_t other_freedom) const {
    return blocks[part * part_count + other_part][freedom][other_freedom] +
           blocks[other_part * part_count + part][other_freedom][freedom];
  }
};

}  // namespace blau
