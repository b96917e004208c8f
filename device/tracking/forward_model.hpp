#pragma once

// How a track from the VELO crosses the magnet and the SciFi. host/conditions/forward_tables.cpp derives the numbers.
//
// One number tells the paths of a VELO track apart: the shift, which is how far in x the magnet has moved it by the
// middle of the SciFi. It is nearly in proportion to q/p, so all else is a short power series in it. The coefficients
// of those series are in turn polynomials in the direction in which the track enters the magnet.

#include "device/event/tracks.hpp"
#include "device/event/units.hpp"
#include "device/scifi/scifi_geometry.hpp"

namespace blau {

struct alignas(16) ForwardLayer {
  float dz, dxdy;
  /// 1 / how far a path moves in this layer when its shift grows by 1.
  float shift_per_x;
};

/// A track in the SciFi, as a function of the distance dz from its middle. The layers lean, and dz is that of a layer's
/// foot at y = 0.
struct SciFiPath {
  float x, tx, x_square, x_cube;
  float y, ty, y_square;

  BLAU_DEVICE float x_at(float dz) const { return polynomial(dz, x, tx, x_square, x_cube); }
  BLAU_DEVICE float y_at(float dz) const { return polynomial(dz, y, ty, y_square); }
  /// The x0 of the fibre that it crosses.
  BLAU_DEVICE float stereo_at(const ForwardLayer& layer) const {
    return fma(-layer.dxdy, y_at(layer.dz), x_at(layer.dz));
  }
  BLAU_DEVICE float tx_at(float dz) const { return polynomial(dz, tx, 2 * x_square, 3 * x_cube); }
  BLAU_DEVICE float ty_at(float dz) const { return polynomial(dz, ty, 2 * y_square); }
};

/// Where a track would cross the middle of the SciFi without the magnet.
struct alignas(16) ForwardLine {
  float x, tx, y, ty;
};

/// A quantity that vanishes with the shift.
struct alignas(16) ShiftSeries {
  static constexpr uint32_t powers = 4;
  std::array<float, powers> coefficients;

  BLAU_DEVICE float per_shift(float shift) const {
    return polynomial(shift, coefficients[0], coefficients[1], coefficients[2], coefficients[3]);
  }
  BLAU_DEVICE float at(float shift) const { return shift * per_shift(shift); }
};

/// x / z and y / z where a track, flying straight on, would reach the middle of the magnet.
struct MagnetDirection {
  static constexpr uint32_t terms = 8;
  float x, y;

  /// The field is symmetric, so even powers do.
  BLAU_DEVICE std::array<float, terms> even_powers() const {
    const float xx = x * x, yy = y * y;
    return {1, xx, yy, xx * xx, xx * yy, yy * yy, xx * yy * yy, yy * yy * yy};
  }
};

/// A ShiftSeries for every direction. Mirroring x turns the shift round, so every other power takes a factor of x.
struct alignas(16) SeriesByDirection {
  std::array<std::array<float, MagnetDirection::terms>, ShiftSeries::powers> coefficients;

  /// The factors are for the first and third power, and for the second and fourth.
  BLAU_DEVICE ShiftSeries at(const MagnetDirection& direction, float odd_factor, float even_factor) const {
    const auto terms = direction.even_powers();
    ShiftSeries series{};
    BLAU_UNROLL
    for (uint32_t power = 0; power < ShiftSeries::powers; ++power) {
      float sum = coefficients[power][0];
      BLAU_UNROLL
      for (uint32_t term = 1; term < terms.size(); ++term) sum = fma(coefficients[power][term], terms[term], sum);
      series.coefficients[power] = sum * (power % 2 == 0 ? odd_factor : even_factor);
    }
    return series;
  }
  /// For what changes sign when x is mirrored.
  BLAU_DEVICE ShiftSeries like_x(const MagnetDirection& direction) const { return at(direction, 1, direction.x); }
  /// For what changes sign when y is.
  BLAU_DEVICE ShiftSeries like_y(const MagnetDirection& direction) const {
    return at(direction, direction.x * direction.y, direction.y);
  }
};

/// What the magnet adds to a straight line: a SeriesByDirection for all tracks, or a ShiftSeries for one.
template <class Series>
struct Bend {
  Series tx, x_square, x_cube, y, ty, y_square;
  /// The square of the shift over q/p, which is smoother than q/p.
  Series stiffness;
};

/// A variance or covariance, of which one part comes from scattering and one from the resolution.
struct Spread {
  float at_unit_momentum, constant;

  BLAU_DEVICE float at(float q_over_p) const { return fma(at_unit_momentum, q_over_p * q_over_p, constant); }
};

/// The model for tracks with UT hits, or for those without.
struct MagnetCrossing {
  Bend<SeriesByDirection> bend;
  /// A track that the UT sees 1 mm off the VELO's line has scattered. It is then off by this much in the SciFi.
  float position_per_ut_offset, slope_per_ut_offset;
  /// Of a true track about the path that has its x in the middle of the SciFi.
  Spread tx, x_square, y, y_ty, ty;
  /// A slope that differs from the path's says that some of the shift was scattering.
  float shift_per_slope;

  /// Of a track that is off its path by dy and dty, which may have variances of their own.
  BLAU_DEVICE float y_chi2(float dy, float dty, float q_over_p, float dy_variance = 0, float dty_variance = 0) const {
    const float yy = y.at(q_over_p) + dy_variance, mixed = y_ty.at(q_over_p), ty_ty = ty.at(q_over_p) + dty_variance;
    return (dy * dy * ty_ty - 2 * dy * dty * mixed + dty * dty * yy) * fast_reciprocal(yy * ty_ty - mixed * mixed);
  }
};

struct ForwardModel {
  static constexpr const char* name = "forward_model";
  /// The model holds within these.
  static constexpr float min_p = 1.5F * GeV, max_x_slope = 0.33F;
  /// A flatter track stays in the beam pipe.
  static constexpr float min_slope = 0.008F;

  /// Without and with UT hits.
  std::array<MagnetCrossing, 2> crossings;
  std::array<ForwardLayer, SciFiGeometry::layer_count> layers;
  float ut_z, magnet_z, scifi_z;
  /// Of the SciFi's layers.
  float dzdy;
  /// No fibre lies further from the beam, in the middle station.
  float half_width, half_height;
  /// The variances of a true track about the VELO's line in the UT, of the UT's y, and of a SciFi hit about its path.
  Spread ut_offset;
  float ut_y_variance;
  Spread hit;
  /// Of a hit about a line through two others, when the field's curvature is taken out.
  Spread hit_about_line;
  /// From the origin to the magnet.
  float energy_loss;
  /// Without a field there are no momenta, and so no long tracks.
  uint32_t has_field;

  BLAU_DEVICE bool reaches_scifi(const TrackState& state) const {
    return abs(state.x_at(magnet_z)) < max_x_slope * magnet_z && abs(state.y_at(scifi_z)) < half_height &&
           square(state.tx) + square(state.ty) > square(min_slope);
  }

  BLAU_DEVICE MagnetDirection direction_of(const ForwardLine& line) const {
    const float back = magnet_z - scifi_z, per_z = fast_reciprocal(magnet_z);
    return {fma(line.tx, back, line.x) * per_z, fma(line.ty, back, line.y) * per_z};
  }

  BLAU_DEVICE Bend<ShiftSeries> bend_of(const ForwardLine& line, bool has_ut) const {
    const MagnetDirection direction = direction_of(line);
    const Bend<SeriesByDirection>& bend = crossings[has_ut ? 1 : 0].bend;
    return {bend.tx.like_x(direction),       bend.x_square.like_x(direction), bend.x_cube.like_x(direction),
            bend.y.like_y(direction),        bend.ty.like_y(direction),       bend.y_square.like_y(direction),
            bend.stiffness.like_x(direction)};
  }

  BLAU_DEVICE static constexpr bool is_stereo(uint32_t layer) { return layer % 4 == 1 || layer % 4 == 2; }
};

}  // namespace blau
