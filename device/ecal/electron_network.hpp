#pragma once

// What the network that identifies electrons is told of the cells around a track. An electron leaves all its energy, in
// a narrow shower that is centred on the track. A hadron's shower is wider, and another particle's lies to one side.

#include "device/ecal/footprint.hpp"
#include "device/network/network.hpp"

namespace blau {

struct ElectronNetwork : FixedNetwork<Activation::relu, 12, 16, 8> {
  static constexpr const char* name = "electron_network";
  static constexpr std::array input_names{"log_p",   "log_radius",    "cell_side", "e_over_p",
                                          "central", "log_near",      "log_block", "distance",
                                          "fitted",  "concentration", "shortfall", "log_velo_et"};
};

/// Sums over the cell that a track points at and its neighbours. Energies are in units of the track's momentum.
class ShowerShape {
public:
  BLAU_DEVICE ShowerShape(const EcalGeometry& geometry, Span<const int16_t> cells, const LongTrack& track)
      : point_(shower_point(geometry, track.end_state)), per_momentum_(abs(track.q_over_p)) {
    const uint32_t central = geometry.cell_at(point_.x, point_.y, point_.z);
    if (central == EcalGeometry::none) return;
    side_ = geometry.side(central);
    add(geometry, cells, central);
    central_ = block_;
    BLAU_NO_UNROLL
    for (uint32_t place = 0; place < EcalGeometry::max_neighbours; ++place) {
      const uint32_t other = geometry.neighbours[central][place];
      if (other != EcalGeometry::none) add(geometry, cells, other);
    }
  }

  /// False if the track passes beside the calorimeter, or through its hole.
  BLAU_DEVICE bool exists() const { return side_ > 0; }

  /// `velo_et` lies along the track's first direction, where its bremsstrahlung goes. The limits keep rare tracks
  /// within what the network has seen.
  BLAU_DEVICE ElectronNetwork::Inputs inputs(float e_over_p, float velo_et) const {
    constexpr float least = 0.1F, most = 10;
    return {-log(max(per_momentum_, 1 / (150 * GeV))),
            log(square(point_.x) + square(point_.y)) / 2,
            side_,
            e_over_p,
            central_,
            log(clamp(near_, least, most)),
            log(clamp(block_, least, most)),
            sqrt(square(x_moment_) + square(y_moment_)) / (max(near_, least) * side_),
            overlap_ / concentration_,
            concentration_,
            shortfall_,
            log(1 + min(velo_et, 10 * GeV) / (100 * MeV))};
  }

private:
  /// Of an electron's shower, in a band whose middle lies `offset` from the track.
  BLAU_DEVICE static float share_in_band(float offset, float side) {
    constexpr float width = 8 * mm;
    const auto up_to = [](float edge) { return edge * fast_reciprocal(abs(edge) + width); };
    return (up_to(offset + side / 2) - up_to(offset - side / 2)) / 2;
  }

  BLAU_DEVICE void add(const EcalGeometry& geometry, Span<const int16_t> cells, uint32_t cell) {
    const float energy = max(geometry.energy(cell, cells[cell]), 0.F) * per_momentum_;
    const EcalCentre centre = geometry.centres[cell];
    const float x = centre.x - point_.x, y = centre.y - point_.y, side = geometry.side(cell);
    const float expected = share_in_band(x, side) * share_in_band(y, side);
    const float if_near = max(abs(x), abs(y)) < side ? energy : 0;
    block_ += energy;
    near_ += if_near;
    x_moment_ = fma(if_near, x, x_moment_);
    y_moment_ = fma(if_near, y, y_moment_);
    overlap_ = fma(expected, energy, overlap_);
    concentration_ = fma(expected, expected, concentration_);
    shortfall_ += max(expected - energy, 0.F);
  }

  Vector3 point_;
  float per_momentum_;
  float side_ = 0;
  /// In the track's own cell, in the four nearest, and in all.
  float central_ = 0, near_ = 0, block_ = 0;
  /// Of the four nearest, about the track.
  float x_moment_ = 0, y_moment_ = 0;
  /// Their ratio is the energy of the electron that fits the cells best.
  float overlap_ = 0, concentration_ = 0;
  /// What the cells lack for an electron. Other particles can only add energy, so they do not raise it.
  float shortfall_ = 0;
};

}  // namespace blau
