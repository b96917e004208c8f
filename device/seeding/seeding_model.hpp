#pragma once

// What a track's place and slope in the SciFi say about the rest of it, if it came from near the origin.
// host/conditions/seeding_tables.cpp derives the numbers from the forward tracking's model.

#include "device/tracking/forward_model.hpp"

namespace blau {

/// In the middle of the SciFi: x / z, and the kick tx - x / z, which is nearly in proportion to q/p.
struct SeedCourse {
  static constexpr uint32_t terms = 4;
  float x, kick;

  BLAU_DEVICE std::array<float, terms> even_powers() const { return {1, kick * kick, kick * x, x * x}; }
};

/// A quantity that stays the same when x is mirrored.
struct alignas(16) CourseSeries {
  std::array<float, SeedCourse::terms> coefficients;

  BLAU_DEVICE float at(const SeedCourse& course) const {
    const auto terms = course.even_powers();
    float sum = coefficients[0];
    BLAU_UNROLL
    for (uint32_t term = 1; term < terms.size(); ++term) sum = fma(coefficients[term], terms[term], sum);
    return sum;
  }
};

/// The same, as a power series in the square of y / z.
struct HeightSeries {
  static constexpr uint32_t powers = 3;
  std::array<CourseSeries, powers> series;

  BLAU_DEVICE float at(const SeedCourse& course, float y_per_z) const {
    return polynomial(square(y_per_z), series[0].at(course), series[1].at(course), series[2].at(course));
  }
};

/// Two x layers from whose hits a search starts, and the four others: the outer station's, the middle's two, and the
/// last station's.
struct SeedPairing {
  /// A path is `share` of the way from the first hit's x to the last's, and `bow` times its x_square off that.
  struct alignas(16) Between {
    uint32_t layer;
    float share, bow;
  };

  /// One over the two layers' distance in z, and the z of the first.
  float per_distance, first_z;
  std::array<Between, 4> others;
};

struct SeedingModel {
  static constexpr const char* name = "seeding_model";
  static constexpr float typical_y_per_z = 0.05F;

  /// By whether the first layer is the inner x layer of its station, and whether the last is.
  std::array<std::array<SeedPairing, 2>, 2> pairings;
  /// Over the kick.
  HeightSeries q_over_p, x_square;
  /// Over y.
  HeightSeries ty, y_square;
  /// For a search that does not know y yet.
  CourseSeries typical_x_square;
  float typical_q_over_p;
  /// x_cube / x_square.
  float cube_per_square;
  /// One over the z of the middle of the SciFi.
  float per_z;
  /// The variances of a true track about the series.
  Spread typical_x_square_spread, x_square_spread, ty_spread;

  BLAU_DEVICE static uint32_t first_layer(bool is_inner) { return is_inner ? 3 : 0; }
  BLAU_DEVICE static uint32_t last_layer(bool is_inner) { return is_inner ? 8 : 11; }

  BLAU_DEVICE SeedCourse course_of(float x, float tx) const { return {x * per_z, fma(-x, per_z, tx)}; }
  BLAU_DEVICE SeedCourse course_of(const SciFiPath& path) const { return course_of(path.x, path.tx); }
};

}  // namespace blau
