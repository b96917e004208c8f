#pragma once

// A Kalman filter for a straight track that scatters at each of its hits.
//
// Without a field, x and y are fitted apart. Both have the same hit error and, to order slope^2, the same scattering,
// so one covariance and one gain serve both.

#include "device/event/tracks.hpp"
#include "device/event/units.hpp"

namespace blau {

/// The line at the latest hit, on the far side of that hit's material. It may run towards either end of z.
struct LineFilter {
  TrackState state;
  ProjectionCovariance covariance;
  float chi2;

  /// The line through two hits, which needs no prior.
  BLAU_DEVICE static LineFilter through(const auto& first, const auto& second, float hit_variance,
                                        float kink_variance) {
    const float step = second.z - first.z;
    const float inverse_step = fast_reciprocal(copy_sign(max(abs(step), 1 * um), step));
    const float position_slope = hit_variance * inverse_step;
    return {{second.x, second.y, second.z, (second.x - first.x) * inverse_step, (second.y - first.y) * inverse_step},
            {hit_variance, position_slope, fma(2 * position_slope, inverse_step, kink_variance)},
            0};
  }

  BLAU_DEVICE void move_to(float z) {
    covariance = covariance.moved_by(z - state.z);
    state = {state.x_at(z), state.y_at(z), z, state.tx, state.ty};
  }

  BLAU_DEVICE void scatter(float kink_variance) { covariance.slope += kink_variance; }

  BLAU_DEVICE void add(const auto& hit, float hit_variance, float kink_variance) {
    move_to(hit.z);
    const float miss_x = hit.x - state.x;
    const float miss_y = hit.y - state.y;
    const float weight = fast_reciprocal(covariance.position + hit_variance);
    const float position_gain = covariance.position * weight;
    const float slope_gain = covariance.position_slope * weight;
    state = {fma(position_gain, miss_x, state.x), fma(position_gain, miss_y, state.y), state.z,
             fma(slope_gain, miss_x, state.tx), fma(slope_gain, miss_y, state.ty)};
    covariance = {position_gain * hit_variance, slope_gain * hit_variance,
                  fma(-slope_gain, covariance.position_slope, covariance.slope)};
    chi2 = fma(fma(miss_x, miss_x, miss_y * miss_y), weight, chi2);
    scatter(kink_variance);
  }
};

}  // namespace blau
