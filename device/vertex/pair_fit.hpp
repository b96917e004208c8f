#pragma once

// The vertex of two straight tracks. Each has the same error in x as in y, so the fit has a closed form: its z is
// where the gap between the tracks is smallest, and its x and y are their weighted mean there.

#include "device/event/units.hpp"
#include "device/fit/impact_parameter.hpp"

namespace blau {

/// Tracks at a smaller angle than this count as parallel.
inline constexpr float least_opening_angle = 1e-6F;
/// No track's position is known better, whatever rounding makes of its variance.
inline constexpr float least_line_variance = 1e-8F * mm * mm;

/// The square of the smallest distance between two lines.
BLAU_DEVICE float squared_doca(const TrackState& first, const TrackState& second) {
  const Vector3 point{second.x, second.y, second.z};
  const Vector3 gap = offset_from(first, point);
  const float opening_x = second.tx - first.tx;
  const float opening_y = second.ty - first.ty;
  const Vector3 normal{-opening_y, opening_x, fma(first.tx, opening_y, -first.ty * opening_x)};
  const float normal_squared = dot(normal, normal);
  if (normal_squared < square(least_opening_angle)) return squared_distance(first, point);
  return square(fma(gap.x, normal.x, gap.y * normal.y)) * fast_reciprocal(normal_squared);
}

struct PairFit {
  /// The vertex, with the weighted mean of the tracks' slopes.
  TrackState axis;
  /// The errors of the vertex across that line and in z along it, which are independent.
  float across_variance, along_variance;
  float chi2;

  BLAU_DEVICE Vector3 position() const { return {axis.x, axis.y, axis.z}; }

  /// The squared significance of the distance from a primary vertex.
  BLAU_DEVICE float flight_chi2(const PrimaryVertex& origin) const {
    const Vector3 offset = offset_from(axis, origin.position);
    const float z = origin.position.z - axis.z;
    const Covariance3 seen = seen_along(axis, origin.covariance);
    const float z_weight = fast_reciprocal(seen.zz + along_variance);
    const float x_per_z = seen.xz * z_weight;
    const float y_per_z = seen.yz * z_weight;
    return square(z) * z_weight + chi2_of(fma(-x_per_z, z, offset.x), fma(-y_per_z, z, offset.y),
                                          fma(-x_per_z, seen.xz, seen.xx) + across_variance,
                                          fma(-x_per_z, seen.yz, seen.xy),
                                          fma(-y_per_z, seen.yz, seen.yy) + across_variance);
  }
};

/// Of the difference of the slopes. It is never zero.
BLAU_DEVICE float squared_opening(const TrackState& a, const TrackState& b) {
  return fma(b.tx - a.tx, b.tx - a.tx, square(b.ty - a.ty)) + square(least_opening_angle);
}

/// Where the gap in x and y between two lines is smallest.
BLAU_DEVICE float meeting_z(const TrackState& a, const TrackState& b) {
  // Tracks that would meet outside the VELO have no vertex to speak of.
  constexpr float longest_step = 2000 * mm;
  const float approach = -fma(b.x_at(a.z) - a.x, b.tx - a.tx, (b.y_at(a.z) - a.y) * (b.ty - a.ty));
  return a.z + clamp(approach * (1 / squared_opening(a, b)), -longest_step, longest_step);
}

/// The covariances are those of either projection.
BLAU_DEVICE PairFit fit_lines(const TrackState& a, const ProjectionCovariance& first_covariance, const TrackState& b,
                              const ProjectionCovariance& second_covariance) {
  const float z = meeting_z(a, b);
  const float first_variance = max(least_line_variance, first_covariance.moved_by(z - a.z).position);
  const float second_variance = max(least_line_variance, second_covariance.moved_by(z - b.z).position);
  const float gap_weight = fast_reciprocal(first_variance + second_variance);
  const float share = first_variance * gap_weight;
  const float gap_x = b.x_at(z) - a.x_at(z);
  const float gap_y = b.y_at(z) - a.y_at(z);
  return {{fma(share, gap_x, a.x_at(z)), fma(share, gap_y, a.y_at(z)), z, fma(share, b.tx - a.tx, a.tx),
           fma(share, b.ty - a.ty, a.ty)},
          share * second_variance,
          (first_variance + second_variance) * (1 / squared_opening(a, b)),
          fma(gap_x, gap_x, gap_y * gap_y) * gap_weight};
}

BLAU_DEVICE PairFit fit_pair(const Particle& first, const Particle& second) {
  const float z = meeting_z(first.state, second.state);
  return fit_lines(first.state, first.covariance_if_born_at(z), second.state, second.covariance_if_born_at(z));
}

/// Of the line through a pair's vertex along its summed momentum, at the vertex. The errors in the plane of the decay
/// and across it differ, and this is their mean. `share` is the first track's part of the pair's pz.
BLAU_DEVICE ProjectionCovariance flight_covariance(const Particle& first, const Particle& second, float z,
                                                   float share) {
  const ProjectionCovariance a = first.covariance_if_born_at(z).moved_by(z - first.state.z);
  const ProjectionCovariance b = second.covariance_if_born_at(z).moved_by(z - second.state.z);
  const float rest = 1 - share;
  // In the plane the tracks always meet, so the line is their mean by momentum. Across it the vertex is their mean by
  // precision.
  const float precise_share = max(0.F, b.position) * fast_reciprocal(max(least_line_variance, a.position + b.position));
  const float precise_rest = 1 - precise_share;
  const auto mix = [](float first_weight, float of_first, float second_weight, float of_second) {
    return fma(first_weight, of_first, second_weight * of_second);
  };
  // An error in either momentum turns the sum within the plane.
  const float from_momenta = square(share * rest) * squared_opening(first.state, second.state) *
                             (square(first.p_error * first.q_over_p) + square(second.p_error * second.q_over_p));
  return {
      0.5F * mix(square(share) + square(precise_share), a.position, square(rest) + square(precise_rest), b.position),
      0.5F * mix(share * (share + precise_share), a.position_slope, rest * (rest + precise_rest), b.position_slope),
      fma(0.5F, from_momenta, mix(square(share), a.slope, square(rest), b.slope))};
}

}  // namespace blau
