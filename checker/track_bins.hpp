#pragma once

#include <array>

#include "checker/physics_report.hpp"
#include "checker/track_types.hpp"

namespace blau {

/// The efficiencies and the ghost rate of one type of track, against p, pT, η, φ and occupancy.
class TrackBins {
public:
  explicit TrackBins(const TrackType& type) : type_(&type), efficiencies_(type.categories.size()) {}

  void add(std::span<const Reconstruction::Track> tracks, const Truth& truth, const Matches& matches);
  static auto sums(auto& self) { return std::tie(self.efficiencies_, self.ghosts_); }
  void write(PhysicsReport& report) const;

private:
  struct Ratios {
    std::array<BinnedRatio, 5> by_axis{BinnedRatio(p_axis), BinnedRatio(pt_axis), BinnedRatio(eta_axis),
                                       BinnedRatio(phi_axis), BinnedRatio(occupancy_axis)};

    void count(const std::array<float, 5>& values, bool passes);
    static auto sums(auto& self) { return std::tie(self.by_axis); }
    void write(PhysicsReport& report, const std::string& name) const;
  };

  const TrackType* type_;
  /// By category.
  std::vector<Ratios> efficiencies_;
  Ratios ghosts_;
};

}  // namespace blau
