#include "main/calibrate/photon_energy.hpp"

#include <algorithm>
#include <numeric>

#include "device/event/units.hpp"

namespace blau {
namespace {

/// A shower is a narrow core and a wide tail. Each has a density of 1 / (r^2 + radius^2)^2, cut off at 99%.
constexpr float core_radius = 10 * mm, tail_radius = 60 * mm, tail_share = 0.15F;
/// The peak of simulated pi0 lies so much too high with the true gains: the cuts favour photons that fluctuate upwards,
/// and the ring does not show all that other particles leave. scripts/check-calibration measures what remains.
constexpr float selection_bias = 1.006F;

/// A part of the mean shower of photons that land anywhere in a cell.
struct Spot {
  /// Where its photon landed, in sides from the cell's centre, and its own offset from there.
  float across, up, x, y;
  float share;
};

/// Irrational steps spread the spots evenly.
std::vector<Spot> mean_shower() {
  constexpr int spots_in_cloud = 600;
  std::vector<Spot> spots;
  for (int spot = 0; spot < spots_in_cloud; ++spot) {
    const auto fraction = [&](float step) { return spot * step - floor(spot * step) - 0.5F; };
    const float inside = 0.99F * (spot + 0.5F) / spots_in_cloud, reach = sqrt(inside / (1 - inside));
    const SineAndCosine angle = sin_cos(2 * pi * fraction(0.618034F));
    for (const auto& [radius, share] : {std::pair(core_radius, 1 - tail_share), std::pair(tail_radius, tail_share)}) {
      spots.push_back({fraction(0.7548777F), fraction(0.5698403F), radius * reach * angle.cosine,
                       radius * reach * angle.sine, share / spots_in_cloud});
    }
  }
  return spots;
}

uint32_t cell_beside(const EcalGeometry& geometry, uint32_t cell, float x_offset, float y_offset) {
  const EcalCentre centre = geometry.centres[cell];
  return geometry.cell_at(centre.x + x_offset, centre.y + y_offset, geometry.shower_maximum.z0);
}

bool has(const std::vector<uint16_t>& cells, uint32_t cell) { return std::ranges::find(cells, cell) != cells.end(); }

}  // namespace

PhotonMeter::PhotonMeter(const EcalGeometry& geometry) : geometry_(geometry), blocks_(EcalGeometry::cell_count) {
  for (uint32_t seed = 0; seed < EcalGeometry::cell_count; ++seed) {
    Block& block = blocks_[seed];
    block.cells.push_back(seed);
    for (const uint16_t cell : geometry.neighbours[seed]) {
      if (cell != EcalGeometry::none) block.cells.push_back(cell);
    }
    for (const uint16_t cell : block.cells) {
      for (const uint16_t next : geometry.neighbours[cell]) {
        if (next != EcalGeometry::none && !has(block.cells, next) && !has(block.ring, next)) block.ring.push_back(next);
      }
    }
    block.response = selection_bias * response_of(block);
  }
}

/// The shower's own tail raises the ring, and is taken off with it.
float PhotonMeter::response_of(const Block& block) const {
  static const std::vector<Spot> shower = mean_shower();
  const auto area_of = [&](const std::vector<uint16_t>& cells) {
    return std::accumulate(cells.begin(), cells.end(), 0.F, [&](float sum, uint16_t cell) { return sum + area(cell); });
  };
  const uint32_t seed = block.cells.front();
  const float side = geometry_.side(seed), cells_over_ring = area_of(block.cells) / area_of(block.ring);
  float response = 0;
  for (const Spot& spot : shower) {
    const uint32_t cell = cell_beside(geometry_, seed, spot.across * side + spot.x, spot.up * side + spot.y);
    if (has(block.cells, cell)) {
      response += spot.share;
    } else if (has(block.ring, cell)) {
      response -= spot.share * cells_over_ring;
    }
  }
  return response;
}

/// The mean of the middle half of the ring's cells, which a shower in a few of them does not move. Counts measure
/// transverse energy, whose flow is nearly even.
float PhotonMeter::counts_per_area(Span<const int16_t> counts, const Block& block) const {
  std::vector<float> levels;
  levels.reserve(block.ring.size());
  for (const uint16_t cell : block.ring) {
    if (counts[cell] != EcalCounts::no_value) levels.push_back((counts[cell] - geometry_.pedestal) / area(cell));
  }
  if (levels.empty()) return 0;
  std::ranges::sort(levels);
  const auto quarter = std::ssize(levels) / 4;
  return std::accumulate(levels.begin() + quarter, levels.end() - quarter, 0.F) / (levels.size() - 2 * quarter);
}

std::optional<PhotonEnergy> PhotonMeter::measure(Span<const int16_t> counts, uint32_t seed) const {
  const Block& block = blocks_[seed];
  const float level = counts_per_area(counts, block);
  EnergyParts parts{};
  float left = 0, taken_off = 0;
  for (size_t place = 0; place < block.cells.size(); ++place) {
    const uint32_t cell = block.cells[place];
    const int32_t count = counts[cell];
    if (count == EcalCounts::no_value || count == EcalGeometry::highest_count || geometry_.gains[cell] == 0) return {};
    const float ambient = geometry_.gains[cell] * level * area(cell), own = geometry_.energy(cell, count) - ambient;
    parts[place] = own / block.response;
    left += own;
    taken_off += ambient;
  }
  if (!(left > 0)) return {};
  return PhotonEnergy{parts, taken_off / left};
}

bool is_at_edge(const EcalGeometry& geometry, uint32_t cell) {
  const float side = geometry.side(cell);
  const auto is_outside = [&](float x, float y) { return cell_beside(geometry, cell, x, y) == EcalGeometry::none; };
  return is_outside(side, side) || is_outside(side, -side) || is_outside(-side, side) || is_outside(-side, -side);
}

}  // namespace blau
