#pragma once

// A Kalman filter that starts from what a SciFi seed says of its path in the UT, and takes the UT's hits against the
// direction of flight. Its state is a correction to a reference path, and stays in the middle of the UT.

#include "device/downstream/downstream_model.hpp"

namespace blau {

class DownstreamFilter {
public:
  /// The shift is that of a UtPathFan, and stands for the momentum. The corrections to x and tx include its part.
  enum Place : uint32_t { x, tx, y, ty, shift, size };
  using Vector = std::array<float, size>;

  Vector correction{};
  float chi2 = 0;

  BLAU_DEVICE DownstreamFilter(const UtPath& per_shift, const ProjectionCovariance& in_x,
                               const ProjectionCovariance& in_y) {
    // As good as free, next to a reference that passes through a hit.
    constexpr float shift_error = 20 * mm;
    set_projection(x, in_x);
    set_projection(y, in_y);
    widen({per_shift.x, per_shift.tx, per_shift.y, per_shift.ty, 1}, square(shift_error));
  }

  /// A hit that misses the reference by `across`, at dz from the middle.
  BLAU_DEVICE void add_hit(float across, float dz, float dxdy, float hit_variance) {
    const auto measure = [&](auto&& value) {
      return fma(-dxdy, fma(dz, value(ty), value(y)), fma(dz, value(tx), value(x)));
    };
    Vector gain{};
    BLAU_UNROLL
    for (uint32_t row = 0; row < size; ++row) gain[row] = measure([&](uint32_t column) { return at(row, column); });
    const float weight = 1 / (max(0.F, measure([&](uint32_t row) { return gain[row]; })) + hit_variance);
    const float miss = across - measure([&](uint32_t row) { return correction[row]; });
    chi2 = fma(square(miss), weight, chi2);
    BLAU_UNROLL
    for (uint32_t row = 0; row < size; ++row) correction[row] = fma(gain[row], miss * weight, correction[row]);
    widen(gain, -weight);
  }

  BLAU_DEVICE void add_kink(float dz, float variance) {
    BLAU_UNROLL
    for (uint32_t place = x; place <= y; place += 2) {
      const ProjectionCovariance own = projection(place);
      set_projection(
          place, {fma(dz * dz, variance, own.position), fma(-dz, variance, own.position_slope), own.slope + variance});
    }
  }

  /// Of x or of y.
  BLAU_DEVICE ProjectionCovariance projection(uint32_t place) const {
    return {at(place, place), at(place + 1, place), at(place + 1, place + 1)};
  }
  BLAU_DEVICE float shift_variance() const { return max(0.F, at(shift, shift)); }

private:
  BLAU_DEVICE float at(uint32_t row, uint32_t column) const { return covariance_[max(row, column)][min(row, column)]; }

  BLAU_DEVICE void set_projection(uint32_t place, const ProjectionCovariance& own) {
    covariance_[place][place] = own.position;
    covariance_[place + 1][place] = own.position_slope;
    covariance_[place + 1][place + 1] = own.slope;
  }

  BLAU_DEVICE void widen(const Vector& direction, float variance) {
    BLAU_UNROLL
    for (uint32_t row = 0; row < size; ++row) {
      BLAU_UNROLL
      for (uint32_t column = 0; column <= row; ++column)
        covariance_[row][column] = fma(direction[row] * variance, direction[column], covariance_[row][column]);
    }
  }

  /// Only the lower triangle is kept.
  std::array<Vector, size> covariance_{};
};

}  // namespace blau
