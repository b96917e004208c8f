#include "input/simulation/nominal_geometry.hpp"

#include "input/simulation/mixer.hpp"
#include "input/simulation/nominal_detectors.hpp"

namespace blau {
namespace {

std::vector<std::byte> beam_line_file(uint32_t version) {
  constexpr float x = 0, y = 0, z = 0, crossing_angle = 0;
  const auto across = static_cast<float>(square(simulated::luminous_width));
  const auto along = static_cast<float>(square(simulated::luminous_length));
  std::vector<std::byte> file;
  if (version == 0) append_values(file, x, y);
  // The covariance is in the order xx, xy, yy, xz, yz, zz.
  if (version >= 1) append_values(file, version, x, y, z, across, 0.F, across, 0.F, 0.F, along);
  if (version >= 2) append_values(file, crossing_angle, crossing_angle);
  return file;
}

}  // namespace

GeometryFiles nominal_geometry_files(float polarity, const GeometryVersions& versions) {
  GeometryFiles files;
  add_nominal_velo(files, versions);
  add_nominal_ut(files, versions);
  add_nominal_scifi(files, versions);
  add_nominal_ecal(files, versions);
  add_nominal_muon(files, versions);
  files["beamline.bin"] = beam_line_file(versions.beam_line);
  append_values(files["polarity.bin"], polarity);
  return files;
}

std::shared_ptr<const Geometry> nominal_geometry(float polarity, const GeometryVersions& versions) {
  return parse_geometry(nominal_geometry_files(polarity, versions), "nominal");
}

}  // namespace blau
