// An upright wall of square modules, which are cut into 1, 4 or 9 cells. Each card reads 32 cells in a row.

#include <numeric>
#include <set>

#include "input/simulation/nominal_detectors.hpp"

namespace blau {
namespace {

constexpr float module_size = 121.9F;
constexpr float front_z = 12603, shower_maximum_z = 12650.5F, back_z = 13035;
constexpr float pedestal = 0.4F;
/// A cell's gain, in MeV for each count, is the first over the sine of its polar angle, plus the second.
constexpr float transverse_gain = 2.424F, extra_gain = 1.71F;

/// In modules.
struct Cell {
  float x, y, side;
};

std::vector<Cell> lay_out_cells() {
  std::vector<Cell> cells;
  for (uint32_t index = 0; index < EcalGeometry::area_count; ++index) {
    const EcalArea area = EcalGeometry::area(index);
    const float side = 1 / static_cast<float>(area.cells_per_module);
    for (int row = -area.half_height; row < area.half_height; ++row) {
      for (int column = -area.half_width; column < area.half_width; ++column) {
        if (area.in_hole(column, row)) continue;
        cells.push_back({(static_cast<float>(column) + 0.5F) * side, (static_cast<float>(row) + 0.5F) * side, side});
      }
    }
  }
  return cells;
}

/// The cells found just outside its corners, and near both ends of each side.
std::vector<uint16_t> neighbours_of(const Cell& cell) {
  std::set<uint16_t> found;
  for (const float across : {-0.6F, -0.4F, 0.4F, 0.6F}) {
    for (const float up : {-0.6F, -0.4F, 0.4F, 0.6F}) {
      if (max(abs(across), abs(up)) < 0.5F) continue;
      found.insert(EcalGeometry::cell_in_frame(cell.x + across * cell.side, cell.y + up * cell.side));
    }
  }
  std::vector<uint16_t> list(found.begin(), found.end());
  list.resize(EcalGeometry::max_neighbours, EcalGeometry::none);
  return list;
}

/// The cards fill the banks' slots in order. Each has a number, which is 0 for an empty slot, and a row of the cabling.
void append_slots(std::vector<std::byte>& file) {
  constexpr int32_t slots = 750, cards = EcalGeometry::cell_count / EcalGeometry::channels_per_card;
  std::vector<int32_t> numbers(slots, 0), rows(slots, -1);
  std::iota(numbers.begin(), numbers.begin() + cards, 1);
  std::iota(rows.begin(), rows.begin() + cards, 0);
  append_list<uint32_t>(file, numbers);
  append_list<uint32_t>(file, rows);
}

}  // namespace

void add_nominal_ecal(GeometryFiles& files, const GeometryVersions& versions) {
  std::vector<uint16_t> cabling(EcalGeometry::cell_count), neighbours;
  std::iota(cabling.begin(), cabling.end(), 0);
  std::vector<float> centres, gains;
  for (const Cell& cell : lay_out_cells()) {
    const float x = cell.x * module_size, y = cell.y * module_size;
    centres.insert(centres.end(), {x, y});
    gains.push_back(transverse_gain * sqrt(1 + square(shower_maximum_z) / (square(x) + square(y))) + extra_gain);
    for (const uint16_t other : neighbours_of(cell)) neighbours.push_back(other);
  }

  auto& file = files["ecal_geometry.bin"];
  const uint32_t version = versions.ecal, first_card_code = version == 3 ? 129 : 0;
  append_values(file, version, first_card_code, EcalGeometry::channels_per_card, EcalGeometry::cell_count, pedestal);
  append_list<uint32_t>(file, cabling);
  append_list<uint32_t>(file, neighbours);
  append_list<uint32_t>(file, centres);
  append_list<uint32_t>(file, gains);
  append_list<uint32_t>(file, std::vector<float>{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, -front_z});
  append_list<uint32_t>(file, std::vector<float>{0, 0, 1, -front_z, 0, 0, 1, -shower_maximum_z, 0, 0, 1, -back_z});
  append_values(file, module_size);
  append_list<uint32_t>(file, std::vector{EcalGeometry::area(0).first_cell, EcalGeometry::area(1).first_cell,
                                          EcalGeometry::area(2).first_cell, EcalGeometry::cell_count});
  if (version >= 4) append_slots(file);
  // No energy is added to any cell's cluster.
  if (version >= 5) append_list<uint32_t>(file, std::vector<float>(EcalGeometry::cell_count));
}

}  // namespace blau
