#pragma once

// Where a track in the SciFi crossed the UT, for any momentum and wherever it was born.
// host/conditions/downstream_tables.cpp derives the numbers.

#include "device/tracking/forward_model.hpp"

namespace blau {

/// A track in the middle of the UT. The field there bends it by x_square dz^2.
struct UtPath {
  float x, tx, y, ty, x_square;

  BLAU_DEVICE UtPath plus(float factor, const UtPath& other) const {
    return {fma(factor, other.x, x), fma(factor, other.tx, tx), fma(factor, other.y, y), fma(factor, other.ty, ty),
            fma(factor, other.x_square, x_square)};
  }
};

/// The straight line that a SciFi track measures best: through its middle, along the chord between the outer stations.
struct SciFiChord {
  float x, tx, y, ty;
};

/// The variables of the model's series, which are all of the size of a slope.
struct DownstreamCourse {
  using XTerms = std::array<float, 24>;
  using YTerms = std::array<float, 16>;

  /// x / z in the middle of the magnet, y / z in the SciFi, and about the change of tx in the magnet.
  float x, y, kick;
  /// About how much tx before the magnet differs from `x`, and ty from `y`. Small for a track from the origin.
  float x_aside, y_aside;

  // clang-format off
  /// The products that stay the same when x or y is mirrored.
  BLAU_DEVICE XTerms x_terms() const {
    const float xx = x * x, xk = x * kick, kk = kick * kick, xa = x * x_aside, ka = kick * x_aside;
    const float yy = y * y, yyyy = yy * yy;
    return {1, xx, xk, kk, xa, ka, x_aside * x_aside,
            xx * xx, xx * xk, xx * kk, xk * kk, kk * kk, kk * ka, kk * xa,
            yy, yy * xx, yy * xk, yy * kk, yy * ka, y * y_aside,
            yyyy, yyyy * xx, yyyy * kk, yyyy * yy};
  }

  /// Those that change sign with either.
  BLAU_DEVICE YTerms y_terms() const {
    const float xy = x * y, ky = kick * y, ay = x_aside * y, xx = x * x, kk = kick * kick, yy = y * y;
    return {xy, xy * xx, xy * kk, xy * yy, xy * yy * yy,
            ky, ky * xx, ky * kk, ky * yy, ky * yy * yy, ky * kk * yy, ky * kk * kk,
            ay, ay * yy, kick * y_aside, x * y_aside};
  }
  // clang-format on
};

template <size_t size>
BLAU_DEVICE float sum_of_products(const std::array<float, size>& left, const std::array<float, size>& right) {
  float sum = left[0] * right[0];
  BLAU_UNROLL
  for (uint32_t term = 1; term < size; ++term) sum = fma(left[term], right[term], sum);
  return sum;
}

/// The covariance of a position and its slope, for any momentum.
struct LineSpread {
  Spread position, position_slope, slope;

  BLAU_DEVICE ProjectionCovariance at(float q_over_p) const {
    return {position.at(q_over_p), position_slope.at(q_over_p), slope.at(q_over_p)};
  }
};

struct alignas(16) DownstreamModel {
  static constexpr const char* name = "downstream_model";

  /// What the field adds to the chord, continued to the UT, for each unit of the kick.
  DownstreamCourse::XTerms x, tx, x_square;
  DownstreamCourse::YTerms y, ty;
  /// The kick is q/p times this. It is 0 without a field, and then nothing else is set.
  float kick_momentum;
  float ut_z, magnet_z, scifi_z;
  /// From the middle of the SciFi to its outer stations, and how its layers lean.
  float station_gap, dzdy;
  /// Of a true track about the path of its momentum, as it leaves the UT.
  LineSpread x_spread, y_spread;
  /// The variance of the kink in one layer of the UT, for p = 1 MeV.
  float ut_kink_variance;
  /// From before the UT to the magnet.
  float energy_loss;

  BLAU_DEVICE SciFiChord chord_of(const SciFiPath& path) const {
    const float chord_tx = fma(path.x_cube, square(station_gap), path.tx), lean = dzdy * path.y;
    return {fma(-path.tx, lean, path.x), chord_tx, fma(-path.ty, lean, path.y), path.ty};
  }

  BLAU_DEVICE DownstreamCourse course_of(const SciFiChord& chord, float q_over_p) const {
    const float x_per_z = fma(chord.tx, magnet_z - scifi_z, chord.x) * fast_reciprocal(magnet_z);
    const float y_per_z = chord.y * fast_reciprocal(scifi_z), kick = q_over_p * kick_momentum;
    return {x_per_z, y_per_z, kick, chord.tx - kick - x_per_z, chord.ty - y_per_z};
  }

  BLAU_DEVICE UtPath straight_path(const SciFiChord& chord) const {
    return {fma(chord.tx, ut_z - scifi_z, chord.x), chord.tx, fma(chord.ty, ut_z - scifi_z, chord.y), chord.ty, 0};
  }

  /// q/p is that in the magnet.
  BLAU_DEVICE UtPath path_of(const SciFiChord& chord, float q_over_p) const {
    const DownstreamCourse course = course_of(chord, q_over_p);
    const auto in_x = course.x_terms();
    const auto in_y = course.y_terms();
    return straight_path(chord).plus(course.kick,
                                     {sum_of_products(x, in_x), sum_of_products(tx, in_x), sum_of_products(y, in_y),
                                      sum_of_products(ty, in_y), sum_of_products(x_square, in_x)});
  }
};

/// The paths that a SciFi track may have had in the UT, near that of one momentum. The shift tells them apart: it is
/// how far x differs from that path's.
struct UtPathFan {
  UtPath path, per_shift;
  float q_over_p, q_over_p_per_shift;

  /// It is exact at q/p, and at a kick that differs by `kick_step`.
  BLAU_DEVICE static UtPathFan around(const DownstreamModel& model, const SciFiChord& chord, float q_over_p,
                                      float kick_step) {
    const float step = kick_step * fast_reciprocal(model.kick_momentum);
    const UtPath path = model.path_of(chord, q_over_p), change = model.path_of(chord, q_over_p + step).plus(-1, path);
    const float per_x = fast_reciprocal(copy_sign(max(abs(change.x), 1 * mm), change.x));
    return {path, UtPath{}.plus(per_x, change), q_over_p, step * per_x};
  }

  BLAU_DEVICE UtPath path_at(float shift) const { return path.plus(shift, per_shift); }
  BLAU_DEVICE float q_over_p_at(float shift) const { return fma(shift, q_over_p_per_shift, q_over_p); }
};

}  // namespace blau
