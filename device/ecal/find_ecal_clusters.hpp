#pragma once

// A cluster is a seed, which is a loud cell that is higher than all its neighbours, with those of them that stand out
// from the noise. A cell between two seeds counts for both.
//
// A shower is narrower than a cell, so the centre of its cells' energy lies too close to the middle of the seed. An
// S-shaped curve moves it back out.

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

  /// From the offset of the centre of energy to that of the shower. The middle and the edges of the seed stay where
  /// they are, and the slope in the middle is one more than the steepness. A lone shower would want a steeper curve,
  /// but that also magnifies the pull of other particles' energy.
  BLAU_DEVICE float unbend(float offset, uint32_t seed) const {
    const bool is_outer = seed < EcalGeometry::area(1).first_cell, is_inner = seed >= EcalGeometry::area(2).first_cell;
    const float steepness = is_outer ? 2 : (is_inner ? 1 : 1.5F);
    const float half_side = geometry->side(seed) / 2;
    return offset * (1 + steepness) * half_side / fma(steepness, abs(offset), half_side);
  }

  BLAU_DEVICE EcalCluster gather(Span<const int16_t> cells, uint32_t seed) const {
    const EcalCentre middle = geometry->centres[seed];
    const float seed_energy = geometry->energy(seed, cells[seed]);
    float energy = seed_energy, x_moment = 0, y_moment = 0;
    BLAU_UNROLL
    for (uint32_t place = 0; place < EcalGeometry::max_neighbours; ++place) {
      const uint32_t other = geometry->neighbours[seed][place];
      if (other == EcalGeometry::none || cells[other] < min_cell_count) continue;
      const float share = max(geometry->energy(other, cells[other]), 0.F);
      const EcalCentre centre = geometry->centres[other];
      energy += share;
      x_moment = fma(share, centre.x - middle.x, x_moment);
      y_moment = fma(share, centre.y - middle.y, y_moment);
    }
    const float per_energy = 1 / energy;
    const float x = middle.x + unbend(x_moment * per_energy, seed), y = middle.y + unbend(y_moment * per_energy, seed);
    const EcalPlane& plane = geometry->shower_maximum;
    const Vector3 position{x, y, fma(plane.dzdx, x, fma(plane.dzdy, y, plane.z0))};
    return {position, energy, energy * sqrt(fma(x, x, y * y) / dot(position, position)), seed_energy * per_energy,
            seed};
  }

  BLAU_DEVICE void run(auto& group) const {
    const Span<const int16_t> cells = counts.of(group).span();
    if (cells.size() == 0) return;
    group.prefetch(counts.of(group));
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
