#include <algorithm>

#include "host/conditions/detector_files.hpp"

namespace blau {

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

  // A frame is a rotation, row by row, and then a translation.
  constexpr size_t frame_size = 12;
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

}  // namespace blau
