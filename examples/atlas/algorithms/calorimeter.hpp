#pragma once

#include <array>

#include "stream/table.hpp"

namespace blau::inline atlas {

/// Any calorimeter, as cells with lists of neighbours. make_calorimeter fills it.
struct CalorimeterCells {
  static constexpr const char* name = "calorimeter_cells";
  /// ATLAS has 187,652 cells.
  static constexpr uint32_t max_cells = 196608, max_links = 4 << 20;
  /// These keep a cluster's sums within 64 bits.
  static constexpr float max_eta = 10, max_energy = 1e7;

  uint32_t cells;
  std::array<float, max_cells> eta, phi, noise;
  std::array<uint32_t, max_cells + 1> first_link;
  /// Each cell's are in rising order, and each has that cell among its own.
  std::array<uint32_t, max_links> links;

  BLAU_DEVICE Span<const uint32_t> neighbours_of(uint32_t cell) const {
    return {links.data() + first_link[cell], first_link[cell + 1] - first_link[cell]};
  }
};

/// The header, and then the energy of every cell in MeV, as a float.
struct RawCells : RawTable {
  /// "CE", and the version.
  static constexpr uint32_t header = 0x4345'0001;
  static constexpr TableInfo info{
      .name = "raw_cells", .typical_rows = 120000, .max_rows = CalorimeterCells::max_cells + 1};
};

}  // namespace blau::inline atlas
