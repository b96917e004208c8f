#include <gtest/gtest.h>

#include "host/conditions/transport.hpp"
#include "host/event/bytes.hpp"

namespace blau {
namespace {

const FieldMap& down() {
  static const FieldMap field = FieldMap::dipole_model(-1);
  return field;
}

void expect_field(FieldVector found, FieldVector expected, float tolerance) {
  EXPECT_NEAR(found.x, expected.x, tolerance);
  EXPECT_NEAR(found.y, expected.y, tolerance);
  EXPECT_NEAR(found.z, expected.z, tolerance);
}

/// A map of 3 by 4 by 5 nodes, which trilinear interpolation must reproduce exactly.
FieldVector linear_field(float x, float y, float z) { return {x / 100, (y - z) / 100, x * y * z / 1e6F}; }

std::vector<std::byte> linear_map() {
  std::vector<std::byte> file;
  append_values(file, 0.01F, 0.02F, 0.1F, 0.F, 3, 4, 5, 0, -100.F, -50.F, 20.F, 0.F);
  for (const float z : {20.F, 30.F, 40.F, 50.F, 60.F}) {
    for (const float y : {-50.F, 0.F, 50.F, 100.F}) {
      for (const float x : {-100.F, 0.F, 100.F}) {
        const FieldVector field = linear_field(x, y, z);
        append_values(file, field.x / 1000, field.y / 1000, field.z / 1000, 0.F);
      }
    }
  }
  return file;
}

TEST(Field, ModelMatchesItsAnalyticValuesInEveryQuadrant) {
  expect_field(down().at(0, 0, 0), {0, -0.00677, 0}, 2e-5);
  expect_field(down().at(0, 0, 4700), {0, -1.04873, 0}, 2e-5);
  expect_field(down().at(0, 0, 12000), {0, -0.01097, 0}, 2e-5);
  expect_field(down().at(500, 400, 4000), {0.01949, -0.96452, -0.17906}, 2e-5);
  expect_field(down().at(-500, 400, 4000), {-0.01949, -0.96452, -0.17906}, 2e-5);
  expect_field(down().at(500, -400, 4000), {-0.01949, -0.96452, 0.17906}, 2e-5);
  expect_field(down().at(-1500, -900, 7000), {0.02095, -0.52675, -0.33214}, 2e-5);
}

TEST(Field, PolarityTurnsItOverOrOff) {
  const FieldVector field = down().at(321, -123, 5432);
  expect_field(FieldMap::dipole_model(1).at(321, -123, 5432), {-field.x, -field.y, -field.z}, 0);
  expect_field(FieldMap::dipole_model(0).at(321, -123, 5432), {}, 0);
}

TEST(Field, IsZeroOutsideTheGrid) {
  for (const float far : {-1e5F, 1e5F, infinity, std::nanf("")}) {
    expect_field(down().at(far, 0, 5000), {}, 0);
    expect_field(down().at(0, far, 5000), {}, 0);
    expect_field(down().at(0, 0, far), {}, 0);
  }
}

TEST(Field, MapIsInterpolatedAndNotMirrored) {
  const FieldMap map = FieldMap::parse(linear_map(), "magfield.bin");
  expect_field(map.at(-37, -11, 23), linear_field(-37, -11, 23), 1e-5);
  expect_field(map.at(99, 71, 58), linear_field(99, 71, 58), 1e-5);
  expect_field(map.at(0, -51, 30), {}, 0);
}

TEST(Field, DamagedMapIsRefused) {
  const auto refused = [](size_t offset, auto value) {
    std::vector<std::byte> file = linear_map();
    std::memcpy(&file[offset], &value, sizeof value);
    EXPECT_THROW(FieldMap::parse(file, "magfield.bin"), Error) << offset;
  };
  refused(0, 0.F);
  refused(16, 1);
  refused(16, 2);
  refused(20, 60000);
  refused(24, -5);
  refused(32, infinity);
  refused(48, 1.F);
}

TEST(Transport, MatchesTheAnalyticModel) {
  const Trajectory on_axis = propagate(down(), {.q_over_p = 1e-4}, 9400);
  EXPECT_NEAR(on_axis.x, 515.58, 0.05);
  EXPECT_NEAR(on_axis.tx, 0.12537, 2e-5);
  EXPECT_EQ(on_axis.y, 0);

  const Trajectory slanted = propagate(down(), {.tx = 0.1, .ty = 0.1, .q_over_p = -2e-4}, 9400);
  EXPECT_NEAR(slanted.x, -110.17, 0.2);
  EXPECT_NEAR(slanted.y, 917.75, 0.2);
  EXPECT_NEAR(slanted.tx, -0.15480, 5e-5);
  EXPECT_NEAR(slanted.ty, 0.09369, 5e-5);
}

TEST(Transport, MatchesLhcbsMapAndRetracesItsPath) {
  const Trajectory start{-383.09, -330.25, 2642, -0.13654, -0.12415, 1. / 3000};
  const Trajectory end = propagate(down(), start, 9403);
  EXPECT_NEAR(end.x, 391.6, 1);
  EXPECT_NEAR(end.y, -1103.3, 2);
  const Trajectory back = propagate(down(), end, start.z);
  EXPECT_NEAR(back.x, start.x, 0.01);
  EXPECT_NEAR(back.ty, start.ty, 1e-5);
}

}  // namespace
}  // namespace blau
