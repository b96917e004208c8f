#pragma once

#include <vector>

#include "algorithms/topo_clusters.hpp"

namespace blau::inline atlas {

/// Topological clusters of sound words, one after another, each by a flood from a seed.
class PlainTopo {
public:
  explicit PlainTopo(const CalorimeterCells& calorimeter)
      : calorimeter_(calorimeter), owners_(calorimeter.cells, none) {}

  const std::vector<TopoCluster>& clusters(const std::vector<uint32_t>& words);

private:
  static constexpr uint32_t none = UINT32_MAX;

  float energy(uint32_t cell) const { return bit_cast<float>(energies_[cell]); }
  float significance(uint32_t cell) const { return abs(energy(cell)) / calorimeter_.noise[cell]; }
  void flood(uint32_t seed);
  void offer(uint32_t terminal, uint32_t growing);

  const CalorimeterCells& calorimeter_;
  TopoThresholds thresholds_;
  const uint32_t* energies_ = nullptr;
  /// For a growing cell, its cluster. For a terminal one, the growing cell that it follows.
  std::vector<uint32_t> owners_;
  std::vector<uint32_t> growing_, terminal_;
  /// Each cluster's first growing cell.
  std::vector<uint32_t> firsts_;
  std::vector<TopoCluster> clusters_;
};

}  // namespace blau::inline atlas
