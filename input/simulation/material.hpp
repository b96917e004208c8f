#pragma once

#include <vector>

#include "host/conditions/geometry.hpp"
#include "input/simulation/vector.hpp"

namespace blau::simulated {

/// What a particle meets when it crosses something at right angles.
struct Material {
  /// Effective ones, for a scattering angle of 13.6 MeV / (beta p) times their square root, with no logarithm.
  double radiation_lengths = 0;
  double interaction_lengths = 0;
  /// The mean number of knock-on electrons that get out.
  double knock_ons = 0;
};

inline Material operator*(double factor, const Material& material) {
  return {factor * material.radiation_lengths, factor * material.interaction_lengths, factor * material.knock_ons};
}

/// A ring around the beam at one z, in which all of something's material is taken to lie.
struct Plane {
  /// A waypoint has no material. It ends a step where the beam pipe changes its shape, or where the field is strong.
  enum class Kind { passive, waypoint, velo, ut, scifi, ecal, hcal, iron, muon };

  double z;
  Kind kind;
  Material material;
  double inner_radius = 0;
  double outer_radius = infinity;
  /// The VELO module, the UT or SciFi layer, or the muon station.
  uint32_t index = 0;
  /// A VELO module lies between these.
  double lowest_x = -infinity, highest_x = infinity;

  bool is_small() const { return outer_radius < 200; }

  /// Whether the point lies in it, or within `margin` of that.
  bool covers(const Vector& point, double margin) const {
    const double radius_squared = square(point.x) + square(point.y);
    const double inside =
        min(radius_squared - square(max(inner_radius - margin, 0.)), square(outer_radius + margin) - radius_squared);
    return min(inside, min(point.x - lowest_x, highest_x - point.x) + margin) >= 0;
  }
};

/// In order of z. The sensitive ones stand where the geometry has them, and the others where LHCb does.
std::vector<Plane> make_planes(const Geometry& geometry);

/// A cone or a cylinder: a part of the beam pipe, or the foil that stands for it in the VELO.
struct PipeSection {
  double z_end;
  double radius_at_origin;
  double slope;
  Material wall;
  /// The longest way through the wall, in thicknesses.
  double longest_path;

  double radius_at(double z) const { return radius_at_origin + slope * z; }
  bool contains(const Vector& point) const { return square(point.x) + square(point.y) < square(radius_at(point.z)); }
  /// Negative inside.
  double distance_to(const Vector& point) const { return transverse(point) - radius_at(point.z); }

  Material material_met(const Vector& point, const Vector& direction) const {
    const double incidence = abs(dot(direction, unit({point.x, point.y, -slope * transverse(point)})));
    return min(longest_path, 1 / incidence) * wall;
  }
};

const PipeSection& pipe_at(double z);

}  // namespace blau::simulated
