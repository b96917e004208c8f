#pragma once

#include <span>
#include <vector>

#include "checker/statistics.hpp"

namespace blau {

/// A quantity that figures are binned in.
struct Axis {
  /// Ends the names of those figures.
  const char* name;
  /// Rising, in mm and MeV. A bin holds its lower edge.
  std::span<const float> edges;
};

/// Of a particle or a track.
extern const Axis p_axis, pt_axis, eta_axis;
/// The particles of an event that are reconstructible in the VELO.
extern const Axis occupancy_axis;
/// Of the signal particle that decays.
extern const Axis signal_pt_axis;

class BinnedRatio {
public:
  explicit BinnedRatio(const Axis& axis) : axis_(&axis), bins_(axis.edges.size() - 1) {}

  /// A value beyond the edges is left out.
  void count(float value, bool passes);
  void merge(const BinnedRatio& other);

  const Axis& axis() const { return *axis_; }
  const std::vector<Ratio>& bins() const { return bins_; }

private:
  const Axis* axis_;
  std::vector<Ratio> bins_;
};

}  // namespace blau
