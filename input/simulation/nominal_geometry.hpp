#pragma once

#include "host/conditions/geometry.hpp"

namespace blau {

/// An ideal detector with LHCb's dimensions and channel numbers, as files in LHCb's formats. It has no field map, so
/// the model of the dipole is used. Its SciFi banks are of versions 4 to 6, its ECAL banks packed, and its muon banks
/// of version 2.
GeometryFiles nominal_geometry_files(float polarity = -1);

/// Those files, parsed.
std::shared_ptr<const Geometry> nominal_geometry(float polarity = -1);

}  // namespace blau
