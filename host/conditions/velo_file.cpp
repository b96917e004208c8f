#include <algorithm>

#include "host/conditions/detector_files.hpp"

namespace blau {
namespace {

/// A frame is a rotation, row by row, and then a translation.
constexpr size_t frame_size = 12;

void move_frame(const FloatsInFile& frame, const Movement& movement, const Triple& pivot) {
  const Triple origin = movement.moved({frame[9], frame[10], frame[11]}, pivot);
  for (size_t column = 0; column < 3; ++column) {
    const Triple axis = movement.turned({frame[column], frame[3 + column], frame[6 + column]});
    for (size_t row = 0; row < 3; ++row) frame.set(3 * row + column, axis[row]);
    frame.set(9 + column, origin[column]);
  }
}

}  // namespace

void parse_velo_geometry(FileCursor file, VeloGeometry& velo) {
  file.expect<uint64_t>(VeloGeometry::module_count, "the number of modules");
  const auto module_z = file.read_lengths(VeloGeometry::module_count, "the modules' z");
  if (!std::is_sorted(module_z.begin(), module_z.end())) file.refuse("the modules are not in order of z");
  std::copy(module_z.begin(), module_z.end(), velo.module_z.begin());

  file.expect<uint64_t>(VeloGeometry::column_count, "the number of columns");
  const auto centres = file.read_lengths(VeloGeometry::column_count, "the columns' centres");
  file.expect<uint64_t>(VeloGeometry::column_count, "the number of column pitches");
  const auto distances = file.read_lengths(VeloGeometry::column_count, "the columns' pitches");
  for (uint32_t column = 0; column < VeloGeometry::column_count; ++column) {
    velo.columns[column] = {centres[column], distances[column]};
  }

  file.expect<uint64_t>(VeloGeometry::sensor_count, "the number of sensors");
  file.expect<uint64_t>(frame_size, "the size of a sensor's frame");
  for (VeloSensor& sensor : velo.sensors) {
    const auto frame = file.read_lengths(frame_size, "the sensors' frames");
    const auto coordinate = [&](size_t axis) {
      return VeloSensor::Coordinate{frame[3 * axis], frame[3 * axis + 1], frame[9 + axis], frame[3 * axis + 2]};
    };
    sensor = {coordinate(0), coordinate(1), coordinate(2)};
  }

  if (file.remaining() > 0) velo.absent_module_pairs = file.read<uint32_t>("the mask of absent modules");
  file.expect_end();
}

void move_velo(std::vector<std::byte>& file, const Geometry& geometry, const Movements& movements) {
  // Five counts and three lists come before the frames.
  constexpr size_t first_frame =
      5 * sizeof(uint64_t) + (VeloGeometry::module_count + 2 * VeloGeometry::column_count) * sizeof(float);
  const FloatsInFile module_z(file, sizeof(uint64_t));
  for (uint32_t module = 0; module < VeloGeometry::module_count; ++module) {
    for (const uint32_t part : {velo_modules.first + module, velo_halves.first + module % 2}) {
      if (movements[part].is_none()) continue;
      const Triple pivot = pivot_of(geometry, part);
      module_z.set(module, movements[part].moved({0, 0, module_z[module]}, pivot)[2]);
      for (uint32_t k = 0; k < VeloGeometry::sensors_per_module; ++k) {
        const size_t sensor = module * VeloGeometry::sensors_per_module + k;
        move_frame({file, first_frame + sensor * frame_size * sizeof(float)}, movements[part], pivot);
      }
    }
  }
}

}  // namespace blau
