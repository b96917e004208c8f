#pragma once

#include "host/conditions/geometry.hpp"
#include "input/simulation/formats.hpp"

namespace blau {

/// An ideal detector with LHCb's dimensions and channel numbers, as files in LHCb's formats. It has no field map, so
/// the model of the dipole is used.
GeometryFiles nominal_geometry_files(float polarity = -1, const GeometryVersions& versions = {});

/// Those files, parsed.
std::shared_ptr<const Geometry> nominal_geometry(float polarity = -1, const GeometryVersions& versions = {});

}  // namespace blau
