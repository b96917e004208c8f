#pragma once

#include <array>

#include "checker/matching.hpp"
#include "checker/physics_report.hpp"

namespace blau {

/// The masses and vertices of the pairs whose tracks are the two daughters of a D0, a J/psi or a KS.
class DecayScores {
public:
  static constexpr size_t mode_count = 3;

  void add(std::span<const Reconstruction::Pair> pairs, std::span<const Reconstruction::Track> long_tracks,
           const Truth& truth, const Matches& matches);
  void merge(const DecayScores& other);
  void write(PhysicsReport& report) const;

private:
  struct ModeScores {
    Residuals mass, z, z_pull;
  };

  uint64_t events_ = 0;
  std::array<ModeScores, mode_count> modes_;
};

}  // namespace blau
