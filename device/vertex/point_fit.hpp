#pragma once

// The point that straight lines pass closest to, by least squares.

#include "device/event/candidates.hpp"

namespace blau {

/// The normal equations for a shift of a trial point. A line weighs the same in x and y, so xx = yy and xy = 0.
struct PointFit {
  float xx, xz, yz, zz;
  Vector3 pull;

  /// The terms of one line that misses the trial point by so much, at the point's z.
  BLAU_DEVICE static PointFit of_line(float miss_x, float miss_y, float tx, float ty, float weight) {
    const float xz = -weight * tx;
    const float yz = -weight * ty;
    return {weight, xz, yz, -fma(xz, tx, yz * ty), {weight * miss_x, weight * miss_y, fma(xz, miss_x, yz * miss_y)}};
  }

  BLAU_DEVICE PointFit operator+(const PointFit& other) const {
    return {xx + other.xx, xz + other.xz, yz + other.yz, zz + other.zz, pull + other.pull};
  }

  /// The lines must not all be parallel, or a prior must have been added to zz.
  BLAU_DEVICE Covariance3 covariance() const {
    const float across = fast_reciprocal(xx);
    const float tx = -xz * across;
    const float ty = -yz * across;
    // The floor keeps the difference positive when rounding has eaten it.
    const float along = fast_reciprocal(max(fma(xz, tx, fma(yz, ty, zz)), 1e-4F * zz));
    return {fma(tx * along, tx, across), tx * along * ty, fma(ty * along, ty, across), tx * along, ty * along, along};
  }
};

}  // namespace blau
