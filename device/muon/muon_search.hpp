#pragma once

#include "device/muon/muon_geometry.hpp"

namespace blau {

/// How far from a track a muon's hit may lie, in half-sizes of the hit. Slow muons scatter more.
struct MuonWindow {
  float constant;
  float at_rest;
  float fall_per_gev;

  BLAU_DEVICE float at(float momentum_in_gev) const {
    return fma(at_rest, exp(-fall_per_gev * momentum_in_gev), constant);
  }
};

/// A rectangle around the centres of all the tiles of a sector.
struct alignas(16) MuonSectorBounds {
  float x, y;
  float half_width, half_height;
};

struct alignas(16) MuonRegionSearch {
  std::array<MuonSectorBounds, MuonGeometry::quarter_count> quarters;
  MuonWindow x_window, y_window;
  /// Of any pad or strip.
  MuonHalfSize largest;
  /// The tiles lie within half_depth of z.
  float z, half_depth;
};

/// What the muon identification knows of each region, by 4 station + region.
struct MuonSearch {
  static constexpr const char* name = "muon_search";

  std::array<MuonRegionSearch, MuonGeometry::station_count * MuonGeometry::region_count> regions;
};

}  // namespace blau
