#pragma once

#include "device/ecal/ecal_counts.hpp"
#include "device/event/candidates.hpp"
#include "device/event/units.hpp"

namespace blau {

/// Where a line meets the plane on which showers are at their maximum.
BLAU_DEVICE Vector3 shower_point(const EcalGeometry& geometry, const TrackState& line) {
  const EcalPlane& plane = geometry.shower_maximum;
  const float z = fma(plane.dzdx, line.x_at(plane.z0), fma(plane.dzdy, line.y_at(plane.z0), plane.z0));
  return {line.x_at(z), line.y_at(z), z};
}

/// The cells that hold the core of the shower of an electron or a photon that arrives along a line: those at the
/// corners of a small square around the shower's maximum, and the one that its tail reaches. That is one to five cells,
/// where a whole cluster would take in much of a hadron's wider shower, and of other particles'.
class Footprint {
public:
  /// Half the side of the square. The wide one is just under the smallest cell, so that no cell fits between its
  /// corners.
  static constexpr float wide = 20 * mm, narrow = 10 * mm;

  BLAU_DEVICE Footprint(const EcalGeometry& geometry, const TrackState& line, float reach) {
    constexpr float tail_length = 100 * mm;
    const auto [x, y, z] = shower_point(geometry, line);
    const float tail = z + tail_length;
    cells_ = {geometry.cell_at(x - reach, y - reach, z), geometry.cell_at(x + reach, y - reach, z),
              geometry.cell_at(x - reach, y + reach, z), geometry.cell_at(x + reach, y + reach, z),
              geometry.cell_at(line.x_at(tail), line.y_at(tail), tail)};
  }

  /// Once for each cell.
  BLAU_DEVICE void for_each(auto&& visit) const {
    BLAU_UNROLL
    for (uint32_t point = 0; point < points; ++point) {
      bool is_new = cells_[point] != EcalGeometry::none;
      BLAU_UNROLL
      for (uint32_t earlier = 0; earlier < point; ++earlier) is_new = is_new && cells_[earlier] != cells_[point];
      if (is_new) visit(cells_[point]);
    }
  }

private:
  static constexpr uint32_t points = 5;
  std::array<uint32_t, points> cells_;
};

}  // namespace blau
