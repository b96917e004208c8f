#pragma once

// How far a line passes from a vertex.

#include "device/event/candidates.hpp"

namespace blau {

/// From the line to the point, in the plane of the point's z.
BLAU_DEVICE Vector3 offset_from(const TrackState& line, const Vector3& point) {
  return {point.x - line.x_at(point.z), point.y - line.y_at(point.z), 0};
}

BLAU_DEVICE float squared_distance(const TrackState& line, const Vector3& point) {
  const Vector3 offset = offset_from(line, point);
  const float twist = fma(offset.x, line.ty, -offset.y * line.tx);
  return fma(offset.x, offset.x, fma(offset.y, offset.y, square(twist))) * fast_reciprocal(1 + line.squared_slope());
}

/// The covariance of (x - tx z, y - ty z, z), in which a step along the line changes only the last.
BLAU_DEVICE Covariance3 seen_along(const TrackState& line, const Covariance3& point) {
  const float xz = fma(-line.tx, point.zz, point.xz);
  const float yz = fma(-line.ty, point.zz, point.yz);
  return {fma(-line.tx, point.xz + xz, point.xx),
          fma(-line.tx, point.yz, fma(-line.ty, xz, point.xy)),
          fma(-line.ty, point.yz + yz, point.yy),
          xz,
          yz,
          point.zz};
}

/// The squared significance of an offset in x and y.
BLAU_DEVICE float chi2_of(float x, float y, float xx, float xy, float yy) {
  // Taking x first, and then what is left of y, cannot give a negative result through rounding.
  constexpr float least_variance = 1e-10F;
  const float x_weight = fast_reciprocal(max(least_variance, xx));
  const float y_per_x = xy * x_weight;
  const float y_weight = fast_reciprocal(max(least_variance, fma(-y_per_x, xy, yy)));
  return fma(square(x), x_weight, square(fma(-y_per_x, x, y)) * y_weight);
}

struct ClosestVertex {
  uint32_t index = no_vertex;
  float distance = 0;
};

BLAU_DEVICE ClosestVertex closest_vertex(const TrackState& line, const Rows<PrimaryVertex>& vertices) {
  if (vertices.size() == 0) return {};
  uint32_t closest = 0;
  float least = infinity;
  BLAU_NO_UNROLL
  for (uint32_t index = 0; index < vertices.size(); ++index) {
    const float squared = squared_distance(line, vertices[index].position);
    closest = squared < least ? index : closest;
    least = min(least, squared);
  }
  return {closest, sqrt(least)};
}

/// `covariance` is the line's, in either projection.
BLAU_DEVICE float impact_chi2(const TrackState& line, const ProjectionCovariance& covariance,
                              const PrimaryVertex& vertex) {
  const Vector3 offset = offset_from(line, vertex.position);
  const float variance = covariance.moved_by(vertex.position.z - line.z).position;
  const Covariance3 seen = seen_along(line, vertex.covariance);
  return chi2_of(offset.x, offset.y, seen.xx + variance, seen.xy, seen.yy + variance);
}

}  // namespace blau
