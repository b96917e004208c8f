#pragma once

// A photon's energy as a sum over cells, so that it can be worked out again for any gains.
//
// The trigger's clusters leave out quiet cells and take in other particles' energy, so their scale changes by several
// per cent with the photon's energy and with the crowding. Gains must not. Here the seed and all its neighbours count,
// the level of the ring of cells around them is taken off, and the rest is divided by what a shower would leave of it.

#include <optional>
#include <vector>

#include "device/ecal/ecal_counts.hpp"

namespace blau {

/// In MeV, with the geometry's gains: the seed's part, and then its neighbours' in the geometry's order.
using EnergyParts = std::array<float, 1 + EcalGeometry::max_neighbours>;

struct PhotonEnergy {
  EnergyParts parts;
  /// What was taken off for the ring, over what is left.
  float surroundings;
};

class PhotonMeter {
public:
  explicit PhotonMeter(const EcalGeometry& geometry);

  /// Nothing if one of the cells is saturated, dead or without a value, or if no energy is left.
  std::optional<PhotonEnergy> measure(Span<const int16_t> counts, uint32_t seed) const;

private:
  struct Block {
    /// The seed and its neighbours, and the cells that touch those.
    std::vector<uint16_t> cells, ring;
    /// The share of a photon's energy that the sum finds.
    float response = 1;
  };

  float area(uint32_t cell) const { return square(geometry_.side(cell)); }
  float response_of(const Block& block) const;
  float counts_per_area(Span<const int16_t> counts, const Block& block) const;

  const EcalGeometry& geometry_;
  std::vector<Block> blocks_;
};

/// Whether the cell borders on the outside, or on the beam's hole.
bool is_at_edge(const EcalGeometry& geometry, uint32_t cell);

}  // namespace blau
