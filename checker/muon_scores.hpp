#pragma once

#include "checker/matching.hpp"
#include "checker/physics_report.hpp"

namespace blau {

/// Muon identification, on the particles that have a long track. One is identified if any of its tracks is.
class MuonScores {
public:
  void add(std::span<const Reconstruction::Track> long_tracks, const Truth& truth, const Matches& matches);
  static auto sums(auto& self) {
    return std::tie(self.events_, self.muons_, self.strange_muons_, self.beauty_muons_, self.others_, self.ghosts_,
                    self.fast_muons_, self.fast_others_, self.muons_by_p_, self.others_by_p_);
  }
  void write(PhysicsReport& report) const;

private:
  uint64_t events_ = 0;
  Ratio muons_, strange_muons_, beauty_muons_, others_, ghosts_;
  /// Over 5 GeV, and with 2 < eta < 5.
  Ratio fast_muons_, fast_others_;
  /// With 2 < eta < 5.
  BinnedRatio muons_by_p_{p_axis}, others_by_p_{p_axis};
};

}  // namespace blau
