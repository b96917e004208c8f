#pragma once

#include "fuzz/target.hpp"
#include "host/conditions/geometry.hpp"
#include "input/simulation/nominal_detectors.hpp"

namespace blau::fuzz {

/// One detector's part of the geometry. The whole, with its field, would take too long to make.
struct Detector {
  void (*add_nominal)(GeometryFiles& files, const GeometryVersions& versions);
  /// Replaces that part.
  void (*parse)(const GeometryFiles& files, Geometry& geometry);

  GeometryFiles nominal_files(const GeometryVersions& versions) const {
    GeometryFiles files;
    add_nominal(files, versions);
    return files;
  }
};

extern const Detector velo, ut, scifi, ecal, muon;

}  // namespace blau::fuzz
