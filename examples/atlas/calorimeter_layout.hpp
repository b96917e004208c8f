#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "algorithms/calorimeter.hpp"

namespace blau::inline atlas {

struct CellShape {
  static constexpr uint32_t max_layers = 64;

  uint32_t layer;
  /// Phi is from -pi to pi, and the noise is in MeV.
  float eta, phi, eta_size, phi_size, noise;
};

/// Cells are neighbours if they touch within a layer, corners included, or overlap in layers that follow one another
/// among those that have cells. A gap or overlap below a tenth of the smaller cell is taken for rounding.
/// Throws an Error if there are too many cells or neighbours.
std::shared_ptr<CalorimeterCells> make_calorimeter(const std::vector<CellShape>& cells);

/// Seven layers up to |eta| = 1.4, with the cell sizes of ATLAS's barrel.
std::vector<CellShape> barrel_cells();

/// The place in that list, if the direction is within the barrel.
std::optional<uint32_t> barrel_cell_at(uint32_t layer, double eta, double phi);

}  // namespace blau::inline atlas
