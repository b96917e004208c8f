#pragma once

#include <vector>

#include "host/conditions/geometry.hpp"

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
  /// A step must end at a pipe_joint, which has no material, because the beam pipe changes its shape there.
  enum class Kind { passive, pipe_joint, velo, ut, scifi, calorimeter, iron, muon };

  double z;
  Kind kind;
  Material material;
  double inner_radius = 0;
  double outer_radius = infinity;
  /// The VELO module, the UT or SciFi layer, or the muon station.
  uint32_t index = 0;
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
};

const PipeSection& pipe_at(double z);

}  // namespace blau::simulated
