#pragma once

#include <array>

#include "stream/math.hpp"

namespace blau {

/// A Kalman filter for the correction to a path in one projection, as a polynomial in dz with `size` coefficients.
template <uint32_t size>
class PathFilter {
public:
  using Vector = std::array<float, size>;

  Vector correction{};
  /// Only the lower triangle is used.
  std::array<Vector, size> covariance{};

  /// What the filter expects of a measurement of `scale` times the correction at dz.
  struct Prediction {
    float value, variance;
    Vector covariance;
  };

  BLAU_DEVICE Prediction predict(float dz, float scale, float hit_variance) const {
    Vector weights{scale};
    BLAU_UNROLL
    for (uint32_t row = 1; row < size; ++row) weights[row] = weights[row - 1] * dz;
    Prediction prediction{0, hit_variance, {}};
    BLAU_UNROLL
    for (uint32_t row = 0; row < size; ++row) {
      float sum = covariance[row][0] * weights[0];
      BLAU_UNROLL
      for (uint32_t column = 1; column < size; ++column) {
        sum = fma(covariance[max(row, column)][min(row, column)], weights[column], sum);
      }
      prediction.covariance[row] = sum;
      prediction.variance = fma(sum, weights[row], prediction.variance);
      prediction.value = fma(correction[row], weights[row], prediction.value);
    }
    return prediction;
  }

  /// Returns the hit's chi2.
  BLAU_DEVICE float update(const Prediction& prediction, float residual) {
    const float weight = fast_reciprocal(prediction.variance);
    BLAU_UNROLL
    for (uint32_t row = 0; row < size; ++row) {
      const float gain = prediction.covariance[row] * weight;
      correction[row] = fma(gain, residual, correction[row]);
      BLAU_UNROLL
      for (uint32_t column = 0; column <= row; ++column) {
        covariance[row][column] = fma(-gain, prediction.covariance[column], covariance[row][column]);
      }
    }
    return residual * residual * weight;
  }
};

}  // namespace blau
