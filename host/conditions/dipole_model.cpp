// A model of LHCb's dipole, for geometry folders that have no field map.
//
// Magnetic charges behind the pole faces give a field that is free of divergence and curl wherever particles go. Their
// places and strengths were fitted to trajectories and field integrals that Allen (CERN for the LHCb Collaboration,
// Apache-2.0) derived from LHCb's map, and to two values on the axis quoted by G. Scriven.

#include <algorithm>

#include "host/conditions/field_map.hpp"

namespace blau {
namespace {

/// Four charges: +strength at (+-x, +y, z) and -strength at (+-x, -y, z), in metres and T m^2.
struct ChargeQuartet {
  float x;
  float y;
  float z;
  float strength;
};

constexpr std::array<ChargeQuartet, 24> quartets = {{
    {1.066F, 0.746F, 0.982F, 0.0703F},  {1.566F, 1.239F, 1.211F, -0.2697F}, {0.336F, 0.997F, 1.989F, 0.0490F},
    {0.358F, 1.046F, 2.139F, -0.0824F}, {0.299F, 1.356F, 3.424F, -0.1805F}, {1.301F, 1.397F, 3.586F, -0.1181F},
    {2.183F, 1.399F, 3.598F, -0.2822F}, {0.352F, 1.597F, 3.799F, 0.4686F},  {1.797F, 1.526F, 4.106F, 0.5414F},
    {3.068F, 1.649F, 4.596F, -0.6399F}, {1.987F, 1.658F, 4.631F, 0.7305F},  {1.220F, 1.668F, 4.673F, 0.3391F},
    {1.572F, 1.709F, 4.836F, -0.4081F}, {0.717F, 1.845F, 5.381F, 0.0866F},  {0.271F, 2.110F, 5.691F, 0.2146F},
    {2.510F, 2.002F, 6.007F, 0.8613F},  {1.346F, 2.079F, 6.314F, 0.1018F},  {1.496F, 2.084F, 6.338F, 0.0709F},
    {0.750F, 2.436F, 6.618F, 0.2360F},  {0.913F, 2.380F, 7.522F, -0.0768F}, {1.843F, 2.471F, 7.634F, -0.0780F},
    {4.026F, 2.472F, 7.674F, -0.2707F}, {0.326F, 2.483F, 7.931F, -0.0439F}, {1.674F, 3.625F, 9.545F, -0.1250F},
}};

// One quadrant of the grid of LHCb's own map.
constexpr float spacing = 100;
constexpr float first_z = -500;
constexpr int32_t nodes_across = 41;
constexpr int32_t nodes_along = 146;
constexpr float metres_per_mm = 1e-3F;

/// The field along a line of nodes in x, component by component so that the compiler can use vector instructions.
struct Line {
  static constexpr int32_t padded_size = (nodes_across + 7) / 8 * 8;
  std::array<float, padded_size> x{};
  std::array<float, padded_size> y{};
  std::array<float, padded_size> z{};
};

/// Adds the field of a charge, at `dy` and `dz` from it.
void add_charge(Line& line, float strength, float charge_x, float dy, float dz) {
  for (int32_t node = 0; node < Line::padded_size; ++node) {
    const float dx = static_cast<float>(node) * (spacing * metres_per_mm) - charge_x;
    const float distance_squared = dx * dx + (dy * dy + dz * dz);
    const float scale = strength / (distance_squared * sqrt(distance_squared));
    line.x[node] += scale * dx;
    line.y[node] += scale * dy;
    line.z[node] += scale * dz;
  }
}

Line field_along_x(float polarity, float y, float z) {
  Line line;
  for (const ChargeQuartet& quartet : quartets) {
    for (const float x_sign : {1.F, -1.F}) {
      for (const float y_sign : {1.F, -1.F}) {
        add_charge(line, -polarity * y_sign * quartet.strength, x_sign * quartet.x,
                   y * metres_per_mm - y_sign * quartet.y, z * metres_per_mm - quartet.z);
      }
    }
  }
  // Rounding must not leave a trace of the components that vanish on the planes of symmetry.
  line.x[0] = 0;
  if (y == 0) line.x = line.z = {};
  return line;
}

}  // namespace

FieldMap FieldMap::dipole_model(float polarity) {
  FieldMap map;
  if (polarity == 0) return map;
  map.node_counts_ = {nodes_across, nodes_across, nodes_along};
  map.first_node_ = {0, 0, first_z};
  map.nodes_per_mm_.fill(1 / spacing);
  map.mirrored_ = true;
  map.nodes_.reserve(nodes_across * nodes_across * nodes_along);
  for (int32_t plane = 0; plane < nodes_along; ++plane) {
    const float z = first_z + static_cast<float>(plane) * spacing;
    // The charges lie beyond the aperture, where the field keeps the value that it has at the edge.
    const float aperture = 0.25F * max(z, 0.F) + 100;
    Line line;
    for (int32_t row = 0; row < nodes_across; ++row) {
      const float y = static_cast<float>(row) * spacing;
      if (y - spacing < aperture) line = field_along_x(polarity, min(y, aperture), z);
      for (int32_t node = 0; node < nodes_across; ++node) {
        map.nodes_.push_back({line.x[node], line.y[node], line.z[node], 0});
      }
    }
  }
  return map;
}

}  // namespace blau
