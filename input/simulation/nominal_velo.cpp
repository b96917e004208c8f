// 26 pairs of L-shaped modules, turned by 45 degrees, which leave a square hole for the beam.

#include "input/simulation/nominal_detectors.hpp"

namespace blau {
namespace {

/// The z of the module at x < 0 of each pair.
constexpr std::array<float, 26> pair_z = {-287.5, -262.5, -237.5, -212.5, -137.5, -62.5, -37.5, -12.5, 12.5,
                                          37.5,   62.5,   87.5,   112.5,  137.5,  162.5, 187.5, 212.5, 237.5,
                                          262.5,  312.5,  387.5,  487.5,  587.5,  637.5, 687.5, 737.5};
constexpr float partner_behind = 12.5F;
constexpr float pixel_width = 0.055F;
/// The two columns on either side of the seam between two chips.
constexpr float seam_pixel_width = 0.1375F;
constexpr uint32_t columns_per_chip = 256;
/// Sensors are on both faces of a module.
constexpr float face_offset = 0.581F;

/// A sensor of a module at x < 0: the corner of its pixel (0, 0), and the diagonals along which u and v grow.
struct SensorLayout {
  float corner_x, corner_y;
  float u_x, u_y;
  float v_x, v_y;
};

constexpr std::array<SensorLayout, VeloGeometry::sensors_per_module> sensor_layouts = {{
    {12.933F, -40.058F, -1, 1, 1, 1},
    {-26.340F, -20.541F, 1, -1, 1, 1},
    {-9.956F, 17.169F, -1, -1, 1, -1},
    {-49.936F, -3.055F, 1, 1, 1, -1},
}};

float column_width(uint32_t column) {
  const bool outermost = column == 0 || column >= VeloGeometry::column_count - 1;
  return !outermost && (column + 1) % columns_per_chip <= 1 ? seam_pixel_width : pixel_width;
}

void append_columns(std::vector<std::byte>& file) {
  std::vector<float> centres;
  std::vector<float> distances;
  double edge = 0;
  for (uint32_t column = 0; column < VeloGeometry::column_count; ++column) {
    centres.push_back(static_cast<float>(edge + column_width(column) / 2));
    distances.push_back((column_width(column) + column_width(column + 1)) / 2);
    edge += column_width(column);
  }
  append_list(file, centres);
  append_list(file, distances);
}

/// `turn` is -1 for a module at x > 0, which is turned by 180 degrees about the beam.
void append_frame(std::vector<std::byte>& file, const SensorLayout& sensor, float turn, float module_z) {
  const float diagonal = turn * sqrt(0.5F);
  const float facing = (sensor.u_x * sensor.v_y - sensor.u_y * sensor.v_x) / 2;
  append_values(file, diagonal * sensor.u_x, diagonal * sensor.v_x, 0.F);
  append_values(file, diagonal * sensor.u_y, diagonal * sensor.v_y, 0.F);
  append_values(file, 0.F, 0.F, facing);
  append_values(file, turn * sensor.corner_x, turn * sensor.corner_y, module_z + facing * face_offset);
}

}  // namespace

void add_nominal_velo(GeometryFiles& files, const GeometryVersions& versions) {
  std::vector<float> module_z;
  for (const float z : pair_z) module_z.insert(module_z.end(), {z, z + partner_behind});

  auto& file = files["velo_geometry.bin"];
  append_list(file, module_z);
  append_columns(file);
  constexpr uint64_t frame_size = 12;
  append_values(file, uint64_t{VeloGeometry::sensor_count}, frame_size);
  for (uint32_t module = 0; module < VeloGeometry::module_count; ++module) {
    for (const SensorLayout& sensor : sensor_layouts) {
      append_frame(file, sensor, module % 2 == 0 ? 1 : -1, module_z[module]);
    }
  }
  constexpr uint32_t absent_module_pairs = 0;
  if (versions.velo_has_mask) append_values(file, absent_module_pairs);
}

}  // namespace blau
