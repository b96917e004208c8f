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
  using Floats = float __attribute__((vector_size(sizeof(Node))));
  using Integers = int32_t __attribute__((vector_size(sizeof(Node))));
  const Floats position{mirrored_ ? abs(x) : x, mirrored_ ? abs(y) : y, z};
  const Floats place = (position - Floats{first_node_[0], first_node_[1], first_node_[2]}) *
                       Floats{nodes_per_mm_[0], nodes_per_mm_[1], nodes_per_mm_[2]};
  const Integers last = Integers{node_counts_[0], node_counts_[1], node_counts_[2], 2} - 1;
  const Integers outside = ~((place >= 0) & (place < __builtin_convertvector(last, Floats)));
  const auto halves = bit_cast<uint64_t __attribute__((vector_size(sizeof(Node))))>(outside);
  if ((halves[0] | halves[1]) != 0) return {};
  const Integers cell = __builtin_convertvector(place, Integers);
  const Floats fraction = place - __builtin_convertvector(cell, Floats);

  const size_t row = node_counts_[0], plane = row * node_counts_[1];
  const auto blend = [](Floats low, Floats high, float part) { return low + part * (high - low); };
  const auto in_row = [&](const Node* node) {
    return blend(bit_cast<Floats>(node[0]), bit_cast<Floats>(node[1]), fraction[0]);
  };
  const auto in_plane = [&](const Node* node) { return blend(in_row(node), in_row(node + row), fraction[1]); };
  const Node* corner = &nodes_[cell[2] * plane + cell[1] * row + cell[0]];
  Floats field = blend(in_plane(corner), in_plane(corner + plane), fraction[2]);

  // A dipole's x component is odd in x and in y, and its z component is odd in y.
  if (mirrored_) field *= Floats{copy_sign(1, x) * copy_sign(1, y), 1, copy_sign(1, y)};
  return {field[0], field[1], field[2]};
}

}  // namespace blau
