#pragma once

#include <array>

#include "stream/math.hpp"

namespace blau {

struct VeloPoint {
  float x;
  float y;
  float z;
};

/// The point (u, v) of a sensor, in mm along its columns and its rows, lies at origin + u along_u + v along_v.
struct alignas(16) VeloSensor {
  /// One global coordinate, which a kernel fetches with one load.
  struct alignas(16) Coordinate {
    float along_u;
    float along_v;
    float origin;
    /// This component of the sensor's normal.
    float normal;

    BLAU_DEVICE float at(float u, float v) const { return fma(along_u, u, fma(along_v, v, origin)); }
  };

  Coordinate x;
  Coordinate y;
  Coordinate z;
};

/// Columns are wider where two chips meet, so their places are listed.
struct alignas(8) VeloColumn {
  float centre;
  float distance_to_next;
};

/// The pixel detector. Modules are in order of z, even ones at x < 0, and sensor = 4 module + 0 to 3.
struct VeloGeometry {
  static constexpr const char* name = "velo_geometry";
  static constexpr uint32_t module_count = 52;
  static constexpr uint32_t sensors_per_module = 4;
  static constexpr uint32_t sensor_count = module_count * sensors_per_module;
  static constexpr uint32_t column_count = 768;
  static constexpr uint32_t row_count = 256;
  static constexpr float row_pitch = 0.055F;

  std::array<VeloSensor, sensor_count> sensors;
  std::array<VeloColumn, column_count> columns;
  std::array<float, module_count> module_z;
  /// Bit n is set if modules 2n and 2n + 1 are to be treated as absent.
  uint32_t absent_module_pairs;

  /// The place of a cluster centred at column + column_fraction and at `row`, which includes its fraction. Whole
  /// numbers are the centres of pixels. The caller has checked the sensor and the column.
  BLAU_DEVICE VeloPoint position(uint32_t sensor, uint32_t column, float column_fraction, float row) const {
    const VeloColumn place = columns[column];
    const float u = fma(column_fraction, place.distance_to_next, place.centre);
    const float v = fma(row, row_pitch, row_pitch / 2);
    const VeloSensor frame = sensors[sensor];
    return {frame.x.at(u, v), frame.y.at(u, v), frame.z.at(u, v)};
  }

  /// Clusters made by the readout firmware add these bits to their pixel's ID.
  static constexpr uint32_t row_fraction_bit = 1U << 26;
  static constexpr uint32_t column_fraction_bit = 1U << 27;

  static BLAU_DEVICE uint32_t lhcb_id(uint32_t sensor, uint32_t column, uint32_t row) {
    return 0x20000000U | sensor << 18 | column << 8 | row;
  }

  static BLAU_DEVICE uint32_t sensor_of(uint32_t lhcb_id) { return bit_field(lhcb_id, 18, 8); }
};

}  // namespace blau
