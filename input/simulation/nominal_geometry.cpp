#include "input/simulation/nominal_geometry.hpp"

#include "input/simulation/nominal_detectors.hpp"

namespace blau {

GeometryFiles nominal_geometry_files(float polarity) {
  GeometryFiles files;
  add_nominal_velo(files);
  add_nominal_ut(files);
  add_nominal_scifi(files);
  add_nominal_ecal(files);
  add_nominal_muon(files);
  append_values(files["beamline.bin"], 0.F, 0.F);
  append_values(files["polarity.bin"], polarity);
  return files;
}

std::shared_ptr<const Geometry> nominal_geometry(float polarity) {
  return parse_geometry(nominal_geometry_files(polarity), "nominal");
}

}  // namespace blau
