#pragma once

#include "device/muon/muon_geometry.hpp"

namespace blau {

/// A rectangle around all the tiles of a sector.
struct alignas(16) MuonSectorBounds {
  float x, y;
  float half_width, half_height;
};

struct alignas(16) MuonRegionSearch {
  std::array<MuonSectorBounds, MuonGeometry::quarter_count> quarters;
  /// A rectangle around the beam that no tile enters.
  MuonHalfSize hole;
};

struct MuonStationSearch {
  std::array<MuonRegionSearch, MuonGeometry::region_count> regions;
  /// The tiles lie within half_depth of z.
  float z, half_depth;
};

/// Where the muon identification may find hits.
struct MuonSearch {
  static constexpr const char* name = "muon_search";

  std::array<MuonStationSearch, MuonGeometry::station_count> stations;
};

}  // namespace blau
