#pragma once

#include <array>

#include "checker/physics_report.hpp"

namespace blau {

/// The resolution of the impact parameter in one projection, as a straight line in 1 / pT.
class ImpactLine {
public:
  void add(float pt, float residual);
  void merge(const ImpactLine& other);
  /// Writes nothing unless two bins have enough entries.
  void write(PhysicsReport& report, const std::string& prefix) const;

private:
  struct Bin {
    /// In 1 / GeV.
    Residuals inverse_pt;
    Residuals residuals;
  };

  /// They end at 3 / GeV, as LHCb's plots do.
  static constexpr float bins_per_inverse_gev = 2;
  std::array<Bin, 6> bins_;
};

}  // namespace blau
