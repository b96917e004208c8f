#pragma once

#include <array>

#include "checker/impact_line.hpp"
#include "checker/track_bins.hpp"

namespace blau {

/// Ghosts, efficiencies, clones and resolutions of one type of track.
class TrackScores {
public:
  using Tracks = std::span<const Reconstruction::Track>;

  explicit TrackScores(const TrackType& type);

  void add(Tracks tracks, const Truth& truth, const Matches& matches);
  static auto sums(auto& self) {
    return std::tie(self.bins_, self.events_, self.ghosts_, self.high_momentum_ghosts_, self.kept_ghosts_,
                    self.kept_real_, self.categories_, self.momentum_, self.binned_momentum_, self.momentum_by_p_,
                    self.momentum_histogram_, self.momentum_tails_, self.momentum_pull_, self.chi2_per_dof_,
                    self.impact_, self.impact_line_);
  }
  void write(PhysicsReport& report) const;

private:
  struct CategoryScores {
    Ratio efficiency, clones;
    MeanFraction efficiency_per_event, purity, hit_efficiency;

    static auto sums(auto& self) {
      return std::tie(self.efficiency, self.clones, self.efficiency_per_event, self.purity, self.hit_efficiency);
    }
  };

  struct ImpactScores {
    Residuals all, high_pt, pull;
    /// In mm.
    Distribution histogram{-0.25, 0.25};

    static auto sums(auto& self) { return std::tie(self.all, self.high_pt, self.pull, self.histogram); }
  };

  static constexpr size_t momentum_bins = 5;

  void add_category(size_t index, Tracks tracks, const Truth& truth, const Matches& matches);
  void add_momentum(const Reconstruction::Track& track, const TrueParticle& particle);
  void add_impact(const Reconstruction::State& state, const TrueParticle& particle);
  void write_efficiencies(PhysicsReport& report) const;
  void write_resolutions(PhysicsReport& report) const;

  const TrackType* type_;
  TrackBins bins_;
  uint64_t events_ = 0;
  Ratio ghosts_, high_momentum_ghosts_;
  /// Those that a cut on the ghost probability keeps.
  Ratio kept_ghosts_, kept_real_;
  std::vector<CategoryScores> categories_;
  Residuals momentum_;
  std::array<Residuals, momentum_bins> binned_momentum_;
  BinnedResiduals momentum_by_p_{p_axis};
  /// With the tails.
  Distribution momentum_histogram_;
  Ratio momentum_tails_;
  Residuals momentum_pull_, chi2_per_dof_;
  /// In x and y.
  std::array<ImpactScores, 2> impact_;
  ImpactLine impact_line_;
};

}  // namespace blau
