#pragma once

// The parts of the nominal geometry. Each adds its detector's files.

#include "host/conditions/geometry.hpp"
#include "host/event/bytes.hpp"
#include "input/simulation/formats.hpp"

namespace blau {

void add_nominal_velo(GeometryFiles& files, const GeometryVersions& versions);
void add_nominal_ut(GeometryFiles& files, const GeometryVersions& versions);
void add_nominal_scifi(GeometryFiles& files, const GeometryVersions& versions);
void add_nominal_ecal(GeometryFiles& files, const GeometryVersions& versions);
void add_nominal_muon(GeometryFiles& files, const GeometryVersions& versions);

/// The UT and the SciFi each repeat four layers, whose strips or fibres lean by 0, +5, -5 and 0 degrees.
inline SineAndCosine stereo_angle(uint32_t layer) {
  constexpr std::array<float, 4> degrees = {0, 5, -5, 0};
  return sin_cos(degrees[layer % 4] * pi / 180);
}

/// Appends the number of items, and then the items.
template <class Count = uint64_t, class T>
void append_list(std::vector<std::byte>& file, const std::vector<T>& items) {
  append_values(file, static_cast<Count>(items.size()));
  const Bytes bytes = std::as_bytes(std::span(items));
  file.insert(file.end(), bytes.begin(), bytes.end());
}

/// Appends the first value of every row, then the second of every row, and so on.
template <class T, size_t Columns>
void append_by_column(std::vector<std::byte>& file, const std::vector<std::array<T, Columns>>& rows) {
  for (size_t column = 0; column < Columns; ++column) {
    for (const auto& row : rows) append_values(file, row[column]);
  }
}

}  // namespace blau
