#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "checker/statistics.hpp"

namespace blau {

/// A quantity that figures are binned in.
struct Axis {
  /// Ends the names of those figures.
  const char* name;
  const char* unit;
  /// Rising. A bin holds its lower edge.
  std::span<const float> edges;
};

/// Of a particle or a track.
extern const Axis p_axis, pt_axis, inverse_pt_axis, eta_axis, phi_axis;
/// The particles of an event that are reconstructible in the VELO.
extern const Axis occupancy_axis;
/// The particles of a collision that are reconstructible in the VELO.
extern const Axis vertex_tracks_axis;
/// Of the signal particle that decays.
extern const Axis signal_pt_axis;

/// One sum for each bin of an axis.
template <class Sum>
class Binned {
public:
  explicit Binned(const Axis& axis) : axis_(&axis), bins_(axis.edges.size() - 1) {}

  /// Null for a value beyond the edges.
  Sum* bin_of(float value) {
    const std::span<const float> edges = axis_->edges;
    const auto above = std::upper_bound(edges.begin(), edges.end(), value);
    return above != edges.begin() && above != edges.end() ? &bins_[above - edges.begin() - 1] : nullptr;
  }

  static auto sums(auto& self) { return std::tie(self.bins_); }

  const Axis& axis() const { return *axis_; }
  const std::vector<Sum>& bins() const { return bins_; }

private:
  const Axis* axis_;
  std::vector<Sum> bins_;
};

struct BinnedRatio : Binned<Ratio> {
  using Binned::Binned;

  void count(float value, bool passes) {
    if (Ratio* bin = bin_of(value)) bin->count(passes);
  }
};

struct BinnedResiduals : Binned<Residuals> {
  using Binned::Binned;

  void add(float value, float residual) {
    if (Residuals* bin = bin_of(value)) bin->add(residual);
  }
};

/// Counts in bins of one width. Its range is fixed, so that those of two runs can be laid over one another.
class Distribution {
public:
  Distribution(double lowest, double highest, size_t bins = 100) : lowest_(lowest), highest_(highest), counts_(bins) {}

  /// What is not a number counts as above the range.
  void add(double value);
  static auto sums(auto& self) { return std::tie(self.counts_, self.below_, self.above_); }

  /// The lower edge of a bin, or the upper one of the last.
  double edge(size_t bin) const;
  const std::vector<uint64_t>& counts() const { return counts_; }
  uint64_t below() const { return below_; }
  uint64_t above() const { return above_; }
  uint64_t entries() const;

private:
  double lowest_, highest_;
  std::vector<uint64_t> counts_;
  uint64_t below_ = 0, above_ = 0;
};

}  // namespace blau
