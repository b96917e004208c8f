#pragma once

// The vertex of two straight tracks. Each has the same error in x as in y, so the fit has a closed form: its z is
// where the gap between the tracks is smallest, and its x and y are their weighted mean there.

#include "device/event/units.hpp"
#include "device/fit/impact_parameter.hpp"

namespace blau {

/// Tracks at a smaller angle than this count as parallel.
inline constexpr float least_opening_angle = 1e-6F;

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

/// The covariances are those of either projection.
BLAU_DEVICE PairFit fit_lines(const TrackState& a, const ProjectionCovariance& first_covariance, const TrackState& b,
                              const ProjectionCovariance& second_covariance) {
  // Tracks that would meet outside the VELO have no vertex to speak of.
  constexpr float longest_step = 2000 * mm;
  constexpr float least_variance = 1e-8F;
  const float opening_x = b.tx - a.tx;
  const float opening_y = b.ty - a.ty;
  const float inverse_opening = 1 / (fma(opening_x, opening_x, opening_y * opening_y) + square(least_opening_angle));
  const float approach = -fma(b.x_at(a.z) - a.x, opening_x, (b.y_at(a.z) - a.y) * opening_y);
  const float z = a.z + clamp(approach * inverse_opening, -longest_step, longest_step);

  const float first_variance = max(least_variance, first_covariance.moved_by(z - a.z).position);
  const float second_variance = max(least_variance, second_covariance.moved_by(z - b.z).position);
  const float gap_weight = fast_reciprocal(first_variance + second_variance);
  const float share = first_variance * gap_weight;
  const float gap_x = b.x_at(z) - a.x_at(z);
  const float gap_y = b.y_at(z) - a.y_at(z);
  return {{fma(share, gap_x, a.x_at(z)), fma(share, gap_y, a.y_at(z)), z, fma(share, opening_x, a.tx),
           fma(share, opening_y, a.ty)},
          share * second_variance,
          (first_variance + second_variance) * inverse_opening,
          fma(gap_x, gap_x, gap_y * gap_y) * gap_weight};
}

BLAU_DEVICE PairFit fit_pair(const Particle& first, const Particle& second) {
  return fit_lines(first.state, first.x_covariance, second.state, second.x_covariance);
}

}  // namespace blau
