#pragma once

// The field and the material as the full-track fit sees them. host/conditions/fit_planes.cpp derives the numbers.
//
// Both are gathered into planes of constant z, between which a track flies straight. Each bit of the field is shared
// between the planes before and after it, by how near they are. The chain of straight pieces then meets the curved path
// at every plane, however the field changes along z.

#include <array>

#include "device/event/candidates.hpp"
#include "device/event/units.hpp"

namespace blau {

/// The field's integral over a plane's share of z, as the momentum in MeV that it gives a unit charge.
struct LocalKick {
  Vector3 value;
  /// Its change over 1 mm.
  Vector3 per_x, per_y;
};

/// A ring around the beam.
struct RingOfMaterial {
  float radiation_lengths = 0;
  float inner_radius = 0, outer_radius = 10000 * mm;

  BLAU_DEVICE float at(float x, float y) const {
    const float radius_squared = fma(x, x, y * y);
    return radius_squared >= square(inner_radius) && radius_squared < square(outer_radius) ? radiation_lengths : 0;
  }
};

struct FitPlane {
  /// In x and in y, with the beam in the middle.
  static constexpr uint32_t cells = 32, nodes = cells + 1;

  struct alignas(16) Node {
    Vector3 kick;
  };

  float z;
  float cells_per_x, cells_per_y;
  /// Of the strips or fibres, if it is a layer of a tracker.
  float dxdy, dzdy;
  RingOfMaterial material;
  /// x runs fastest.
  std::array<Node, nodes * nodes> grid;

  /// Interpolated bilinearly. Beyond the grid it is the value at the edge.
  BLAU_DEVICE LocalKick kick_at(float x, float y) const {
    constexpr float middle = 0.5F * cells, end = cells - 1e-3F;
    const float across = clamp(fma(x, cells_per_x, middle), 0.F, end),
                up = clamp(fma(y, cells_per_y, middle), 0.F, end);
    const int32_t column = to_int(across), row = to_int(up);
    const float x_part = across - static_cast<float>(column), y_part = up - static_cast<float>(row);
    const Node* corner = &grid[row * nodes + column];
    const Node low_left = corner[0], low_right = corner[1], high_left = corner[nodes], high_right = corner[nodes + 1];
    const Vector3 low_step = low_right.kick - low_left.kick, high_step = high_right.kick - high_left.kick;
    const Vector3 low = moved(low_left.kick, x_part, low_step), rise = moved(high_left.kick, x_part, high_step) - low;
    return {moved(low, y_part, rise), cells_per_x * low_step, cells_per_y * rise};
  }

private:
  BLAU_DEVICE static Vector3 moved(const Vector3& start, float part, const Vector3& step) {
    return {fma(part, step.x, start.x), fma(part, step.y, start.y), fma(part, step.z, start.z)};
  }
};

/// How far the weak field in the VELO moves a track in x, for a q/p of 1 / MeV: a polynomial in z.
struct VeloBend {
  /// From the second power up, since a straight line is no bend.
  std::array<float, 3> terms;

  BLAU_DEVICE float x_at(float z) const { return z * z * polynomial(z, terms[0], terms[1], terms[2]); }

  /// The tangent to the path of a track that would be on this line without the field.
  BLAU_DEVICE TrackState added_to(const TrackState& line, float q_over_p) const {
    const float tx = line.z * polynomial(line.z, 2 * terms[0], 3 * terms[1], 4 * terms[2]);
    return {fma(q_over_p, x_at(line.z), line.x), line.y, line.z, fma(q_over_p, tx, line.tx), line.ty};
  }
};

struct FitModel {
  static constexpr const char* name = "fit_model";
  /// The planes are in order of z: those before the UT, its layers, those in the magnet, and the SciFi's layers.
  static constexpr uint32_t first_ut = 6, first_magnet = first_ut + 4, first_scifi = first_magnet + 12;
  static constexpr uint32_t plane_count = first_scifi + 12;

  std::array<FitPlane, plane_count> planes;
  /// It holds up to the first plane and for all VELO hits.
  VeloBend velo_bend;
};

}  // namespace blau
