#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "stream/math.hpp"

namespace blau {

/// In tesla.
struct FieldVector {
  float x = 0;
  float y = 0;
  float z = 0;
};

/// The magnetic field, interpolated trilinearly on a grid. It is zero outside the grid.
class FieldMap {
public:
  /// No field anywhere.
  FieldMap() = default;

  /// Our model of LHCb's dipole. With polarity -1 it points down, and bends a positive particle towards +x.
  static FieldMap dipole_model(float polarity);

  /// The contents of magfield.bin. `path` names the file in messages.
  static FieldMap parse(std::span<const std::byte> bytes, const std::string& path);

  FieldVector at(float x, float y, float z) const;

private:
  /// The fourth value is padding, which makes a node one vector register.
  using Node = std::array<float, 4>;

  /// x runs fastest, then y, then z.
  std::vector<Node> nodes_;
  std::array<int32_t, 3> node_counts_{};
  std::array<float, 3> first_node_{};
  std::array<float, 3> nodes_per_mm_{};
  /// Only x >= 0 and y >= 0 is stored, and the rest follows from a dipole's symmetry.
  bool mirrored_ = false;
};

}  // namespace blau
