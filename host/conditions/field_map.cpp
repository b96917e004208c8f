#include "host/conditions/field_map.hpp"

#include "host/conditions/file_cursor.hpp"

namespace blau {

FieldMap FieldMap::parse(Bytes bytes, const std::string& path) {
  FileCursor file(bytes, path);
  // Each item of the file has a fourth value, which is not used.
  const auto nodes_per_mm = file.read<std::array<float, 4>>("the grid's spacing");
  const auto node_counts = file.read<std::array<int32_t, 4>>("the grid's size");
  const auto first_node = file.read<std::array<float, 4>>("the grid's corner");
  FieldMap map;
  size_t count = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    constexpr int32_t max_nodes = 1 << 16;
    if (node_counts[axis] < 2 || node_counts[axis] > max_nodes || !(nodes_per_mm[axis] > 0) ||
        !is_finite(nodes_per_mm[axis]) || !is_finite(first_node[axis])) {
      file.refuse("a grid of {} nodes in {}, {} to the mm from {} mm, is impossible", node_counts[axis], "xyz"[axis],
                  nodes_per_mm[axis], first_node[axis]);
    }
    map.node_counts_[axis] = node_counts[axis];
    map.nodes_per_mm_[axis] = nodes_per_mm[axis];
    map.first_node_[axis] = first_node[axis];
    count *= node_counts[axis];
  }
  map.nodes_ = file.read<Node>(count, "the field's values");
  file.expect_end();

  constexpr float tesla_per_stored_unit = 1000;
  constexpr float max_tesla = 100;
  for (Node& node : map.nodes_) {
    node[3] = 0;
    for (float& value : node) {
      value *= tesla_per_stored_unit;
      if (!(abs(value) < max_tesla)) file.refuse("it holds a field of {} T, its unit being 1000 T", value);
    }
  }
  return map;
}

FieldVector FieldMap::at(float x, float y, float z) const {
  const std::array<float, 3> position = {mirrored_ ? abs(x) : x, mirrored_ ? abs(y) : y, z};
  std::array<size_t, 3> cell;
  std::array<float, 3> fraction;
  for (size_t axis = 0; axis < 3; ++axis) {
    const float place = (position[axis] - first_node_[axis]) * nodes_per_mm_[axis];
    if (!(place >= 0 && place < static_cast<float>(node_counts_[axis] - 1))) return {};
    const auto whole = static_cast<int32_t>(place);
    cell[axis] = whole;
    fraction[axis] = place - static_cast<float>(whole);
  }

  const auto blend = [](const Node& low, const Node& high, float part) {
    Node node;
    for (size_t index = 0; index < node.size(); ++index) node[index] = fma(part, high[index] - low[index], low[index]);
    return node;
  };
  const size_t row = node_counts_[0];
  const size_t plane = row * node_counts_[1];
  const auto in_plane = [&](const Node* corner) {
    return blend(blend(corner[0], corner[1], fraction[0]), blend(corner[row], corner[row + 1], fraction[0]),
                 fraction[1]);
  };
  const Node* corner = &nodes_[cell[2] * plane + cell[1] * row + cell[0]];
  const Node field = blend(in_plane(corner), in_plane(corner + plane), fraction[2]);

  // A dipole's x component is odd in x and in y, and its z component is odd in y.
  const float x_sign = mirrored_ ? copy_sign(1, x) : 1;
  const float y_sign = mirrored_ ? copy_sign(1, y) : 1;
  return {x_sign * y_sign * field[0], field[1], y_sign * field[2]};
}

}  // namespace blau
