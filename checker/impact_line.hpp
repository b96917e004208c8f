#pragma once

#include "checker/physics_report.hpp"

namespace blau {

/// The resolution of the impact parameter in one projection, as a straight line in 1 / pT.
class ImpactLine {
public:
  void add(float pt, float residual);
  static auto sums(auto& self) { return std::tie(self.inverse_pts_, self.residuals_); }
  /// The line is left out unless two bins have enough entries.
  void write(PhysicsReport& report, const std::string& prefix) const;

private:
  /// The first holds the values of 1 / pT themselves, for the mean of each bin.
  BinnedResiduals inverse_pts_{inverse_pt_axis}, residuals_{inverse_pt_axis};
};

}  // namespace blau
