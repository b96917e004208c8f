#pragma once

#include <array>

#include "checker/matching.hpp"
#include "checker/physics_report.hpp"

namespace blau {

/// The masses and vertices of the pairs whose tracks are the two daughters of a D0, a J/psi, a KS or a Lambda.
class DecayScores {
public:
  /// The name starts those of its figures, and of its report.
  explicit DecayScores(const char* name = "decay");

  void add(std::span<const Reconstruction::Pair> pairs, const Truth& truth, const Matches& matches);
  static auto sums(auto& self) { return std::tie(self.events_, self.modes_); }
  void write(PhysicsReport& report) const;

private:
  struct ModeScores {
    Distribution peak;
    Residuals mass, z, z_pull;
    /// The masses again, by the charge of the heavier daughter, or else of the faster: positive, then negative.
    std::array<Residuals, 2> mass_by_charge;

    static auto sums(auto& self) { return std::tie(self.peak, self.mass, self.z, self.z_pull, self.mass_by_charge); }
  };

  const char* name_;
  uint64_t events_ = 0;
  std::vector<ModeScores> modes_;
};

}  // namespace blau
