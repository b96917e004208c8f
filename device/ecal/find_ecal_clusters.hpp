#pragma once

// A cluster is a seed, which is a loud cell that is higher than all its neighbours, with those of them that stand out
// from the noise. A cell between two seeds counts for both.
//
// A shower is narrower than a cell, so the centre of its cells' energy lies too close to the middle of the seed. An
// S-shaped curve moves it back out. Its faint tail reaches beyond the cluster, whose energy is scaled up for that.

#include "device/ecal/ecal_counts.hpp"
#include "device/ecal/showers.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct FindEcalClusters : Algorithm {
  static constexpr const char* name = "find_ecal_clusters";
  static constexpr const char* purpose = "Gathers the calorimeter's cells into clusters around its local maxima";
  static constexpr uint32_t threads = 64;
  static constexpr uint32_t scratch_bytes = 3 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 16;
  static constexpr bool is_idle_without_input = true;

  Input<EcalCounts> counts;
  Condition<EcalGeometry> geometry;
  Output<EcalClusters> clusters;

  Parameter<int32_t> min_seed_count{"min_seed_count", 50, "", "the least ADC count of a seed", 1, 4096};
  Parameter<int32_t> min_cell_count{
      "min_cell_count", 11, "", "the least ADC count of a cluster's other cells", 1, 4096};

  /// Most cells are quiet, so a thread sifts a run of them at once.
  static constexpr uint32_t cells_per_run = 16, runs = EcalGeometry::cell_count / cells_per_run;
  static_assert(runs * cells_per_run == EcalGeometry::cell_count);
  /// A bit for each cell.
  using LoudCells = std::array<uint16_t, runs>;

  struct Work {
    /// The loud cells at first.
    Span<uint16_t> seeds;
  };

  BLAU_DEVICE uint16_t loud_cells_of(Span<const int16_t> cells, uint32_t run) const {
    const Span<const int16_t> own = cells.part(run * cells_per_run, cells_per_run);
    uint32_t bits = 0;
    BLAU_UNROLL
    for (uint32_t place = 0; place < cells_per_run; ++place) {
      if (own[place] >= min_seed_count) bits |= 1U << place;
    }
    return static_cast<uint16_t>(bits);
  }

  /// Of two equal cells, as when both saturate, the earlier is the higher.
  BLAU_DEVICE bool is_seed(Span<const int16_t> cells, uint32_t cell) const {
    const int32_t count = cells[cell];
    bool is_highest = geometry->energy(cell, count) > 0;
    BLAU_UNROLL
    for (uint32_t place = 0; place < EcalGeometry::max_neighbours; ++place) {
      const uint32_t other = geometry->neighbours[cell][place];
      if (other != EcalGeometry::none && cells[other] + (other < cell ? 1 : 0) > count) is_highest = false;
    }
    return is_highest;
  }

  /// From simulated photons among the other particles of a crossing.
  struct Calibration {
    /// Of the S-curve. A lone shower would want more, but that also magnifies the pull of other particles' energy.
    float steepness;
    /// A photon's energy over that of its cluster's cells.
    float energy_scale;
  };

  BLAU_DEVICE static Calibration calibration_at(uint32_t seed) {
    const bool is_outer = seed < EcalGeometry::area(1).first_cell, is_inner = seed >= EcalGeometry::area(2).first_cell;
    if (is_outer) return {.steepness = 2, .energy_scale = 1.02F};
    if (is_inner) return {.steepness = 1, .energy_scale = 1.05F};
    return {.steepness = 1.5F, .energy_scale = 1.045F};
  }

  /// From the offset of the centre of energy to that of the shower. The middle and the edges of the seed stay where
  /// they are, and the slope in the middle is one more than the steepness.
  BLAU_DEVICE float unbend(float offset, uint32_t seed) const {
    const float steepness = calibration_at(seed).steepness;
    const float half_side = geometry->side(seed) / 2;
    return offset * (1 + steepness) * half_side / fma(steepness, abs(offset), half_side);
  }

  /// The neighbours' energy in each of the four blocks of 2 x 2 cells that hold the seed.
  struct Blocks {
    /// A neighbour that is offset by less than this is in the seed's row or column, even if it has another size.
    float reach;
    float upper_left = 0, upper_right = 0, lower_left = 0, lower_right = 0;

    BLAU_DEVICE void add(float x_offset, float y_offset, float energy) {
      const float left = x_offset < reach ? energy : 0, right = x_offset > -reach ? energy : 0;
      if (y_offset > -reach) upper_left += left, upper_right += right;
      if (y_offset < reach) lower_left += left, lower_right += right;
    }

    BLAU_DEVICE float best() const { return max(max(upper_left, upper_right), max(lower_left, lower_right)); }
  };

  BLAU_DEVICE EcalCluster gather(Span<const int16_t> cells, uint32_t seed) const {
    const EcalCentre middle = geometry->centres[seed];
    const float seed_energy = geometry->energy(seed, cells[seed]);
    float energy = seed_energy, x_moment = 0, y_moment = 0;
    Blocks blocks{.reach = 0.6F * geometry->side(seed)};
    BLAU_UNROLL
    for (uint32_t place = 0; place < EcalGeometry::max_neighbours; ++place) {
      const uint32_t other = geometry->neighbours[seed][place];
      if (other == EcalGeometry::none || cells[other] < min_cell_count) continue;
      const float share = max(geometry->energy(other, cells[other]), 0.F);
      const EcalCentre centre = geometry->centres[other];
      energy += share;
      x_moment = fma(share, centre.x - middle.x, x_moment);
      y_moment = fma(share, centre.y - middle.y, y_moment);
      blocks.add(centre.x - middle.x, centre.y - middle.y, share);
    }
    const float per_energy = 1 / energy;
    const float x = middle.x + unbend(x_moment * per_energy, seed), y = middle.y + unbend(y_moment * per_energy, seed);
    const EcalPlane& plane = geometry->shower_maximum;
    const Vector3 position{x, y, fma(plane.dzdx, x, fma(plane.dzdy, y, plane.z0))};
    const float whole = energy * calibration_at(seed).energy_scale;
    return {.position = position,
            .energy = whole,
            .et = whole * sqrt(fma(x, x, y * y) / dot(position, position)),
            .e19 = seed_energy * per_energy,
            .e49 = (seed_energy + blocks.best()) * per_energy,
            .seed = seed};
  }

  BLAU_DEVICE void run(auto& group) const {
    const Span<const int16_t> cells = counts.of(group).span();
    if (cells.size() == 0) return;
    LoudCells& loud = group.fixed_scratch(Type<LoudCells>{});
    const auto sift = [&](uint32_t run) { return count_ones(loud[run] = loud_cells_of(cells, run)); };
    const uint32_t loud_count = group.sum(runs, sift);

    const auto layout = [&](Scratch& scratch) { return Work{scratch.take<uint16_t>(loud_count)}; };
    group.with_scratch(layout, [&](const auto& work) {
      group.scan(
          runs, [&](uint32_t run) { return count_ones(loud[run]); },
          [&](uint32_t run, uint32_t slot) {
            for (uint32_t bits = loud[run]; bits != 0; bits &= bits - 1) {
              work.seeds[slot++] = static_cast<uint16_t>(run * cells_per_run + lowest_bit(bits));
            }
          });
      const auto rows =
          clusters.claim(group, group.keep_if(work.seeds, [&](uint16_t cell) { return is_seed(cells, cell); }));
      if (!rows) return;
      group.for_each(rows.size(), [&](uint32_t row) { rows.set(row, gather(cells, work.seeds[row])); });
    });
  }
};

}  // namespace blau
