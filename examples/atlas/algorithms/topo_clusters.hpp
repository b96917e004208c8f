#pragma once

// Topological clusters, by the significance |E| / noise of cells. One above 4 is a seed. Those above 2 that a seed
// reaches through others like them grow its cluster, and clusters that meet so are one. A neighbour of theirs above 0
// is terminal: it joins the cluster of the most significant growing cell beside it, and links nothing.
//
// The first step spreads out from the seeds, so that nearly all cells are read only once. The second tells the clusters
// apart among the cells that were reached.

#include "algorithms/automaton.hpp"
#include "algorithms/calorimeter.hpp"
#include "algorithms/tracker.hpp"
#include "stream/algorithm.hpp"

namespace blau::inline atlas {

struct ClusteredCell {
  uint32_t cell;
  float energy;
  /// Its significance if it grows its cluster, and 0 if it is terminal.
  float pull;
};

/// In the order of the cells.
struct ClusteredCells : Table<ClusteredCell> {
  static constexpr TableInfo info{.name = "clustered_cells", .typical_rows = 16000, .max_rows = 65535};
};

struct GrowthQueue : Table<uint32_t> {
  static constexpr TableInfo info{.name = "growth_queue", .typical_rows = 32768, .max_rows = 32768};
};

struct TopoCluster {
  /// The energy has its sign. The direction is the mean over the cells, weighted by |E|.
  float energy, eta, phi;
  uint32_t cells;
};

/// In the order of their first growing cells.
struct TopoClusters : Table<TopoCluster> {
  static constexpr TableInfo info{.name = "topo_clusters", .typical_rows = 600, .max_rows = 32768};
};

struct TopoThresholds {
  Parameter<float> seed{"seed_significance", 4, "", "a cell with more |E| / noise starts a cluster", 0};
  Parameter<float> growing{"growing_significance", 2, "", "a cell with more brings in its neighbours", 0};
  Parameter<float> terminal{"terminal_significance", 0, "", "a cell with more joins a cluster beside it", 0};

  BLAU_DEVICE bool grows(float significance) const { return significance > min<float>(seed, growing); }
};

/// In whole numbers, so that the order of adding cannot matter. Negative ones wrap round.
struct ClusterSums {
  static constexpr float steps_per_mev = 8, steps_per_radian = 1e5F;

  uint64_t energy, weight, eta, phi, cells;

  /// Of one cell. Phi is counted from that of the cluster's first growing cell.
  BLAU_DEVICE static ClusterSums of(const CalorimeterCells& calorimeter, uint32_t cell, float energy, uint32_t first) {
    const auto rounded = [](float value) { return int64_t{to_int(floor(value + 0.5F))}; };
    const int64_t steps = rounded(energy * steps_per_mev), weight = max(max(steps, -steps), int64_t{1});
    const int64_t eta = rounded(calorimeter.eta[cell] * steps_per_radian);
    const int64_t phi = rounded(wrapped(calorimeter.phi[cell] - calorimeter.phi[first]) * steps_per_radian);
    return bit_cast<ClusterSums>(std::array<int64_t, 5>{steps, weight, weight * eta, weight * phi, 1});
  }

  BLAU_DEVICE void add(const ClusterSums& other) {
    atomic_add(energy, other.energy);
    atomic_add(weight, other.weight);
    atomic_add(eta, other.eta);
    atomic_add(phi, other.phi);
    atomic_add(cells, other.cells);
  }

  BLAU_DEVICE TopoCluster cluster(float first_phi) const {
    const auto real = [](uint64_t sum) { return static_cast<float>(static_cast<int64_t>(sum)); };
    const float scale = real(weight) * steps_per_radian;
    return {real(energy) / steps_per_mev, real(eta) / scale, wrapped(first_phi + real(phi) / scale),
            static_cast<uint32_t>(cells)};
  }
};

/// Some of the cells, as a bitmap that also gives each its rank among them.
class CellSet {
public:
  BLAU_DEVICE CellSet(Scratch& scratch, uint32_t cells)
      : words_(scratch.take<uint32_t>(cells / 32 + 1)), before_(scratch.take<uint16_t>(cells / 32 + 1)) {}

  BLAU_DEVICE void clear(auto& group) const { group.fill(words_, 0); }
  /// True for one of the threads that add a cell.
  BLAU_DEVICE bool add(uint32_t cell) const {
    return bit_field(atomic_or(words_[cell / 32], bit(cell)), cell % 32, 1) == 0;
  }
  BLAU_DEVICE bool has(uint32_t cell) const { return (words_[cell / 32] & bit(cell)) != 0; }

  /// Returns the number of cells. If that is at most 65,535, the functions below are then right.
  BLAU_DEVICE uint32_t count(auto& group) const {
    return group.scan(
        words_.size(), [&](uint32_t word) { return count_ones(words_[word]); },
        [&](uint32_t word, uint32_t before) { before_[word] = before; });
  }

  BLAU_DEVICE uint32_t rank_of(uint32_t cell) const {
    return before_[cell / 32] + count_ones(words_[cell / 32] & (bit(cell) - 1));
  }

  BLAU_DEVICE void for_each(auto& group, const auto& visit) const {
    group.for_each(words_.size(), [&](uint32_t word) {
      for_each_bit(words_[word], [&](uint32_t place) { visit(word * 32 + place); });
    });
  }

private:
  BLAU_DEVICE static uint32_t bit(uint32_t cell) { return 1U << cell % 32; }

  Span<uint32_t> words_;
  Span<uint16_t> before_;
};

struct GrowFromSeedCells : Algorithm {
  static constexpr const char* name = "grow_from_seed_cells";
  static constexpr const char* purpose = "Finds the cells that belong to any topological cluster";
  static constexpr uint32_t threads = 512, scratch_bytes = 37 << 10, groups_per_multiprocessor = 3;

  Input<RawCells> raw_cells;
  Condition<CalorimeterCells> calorimeter;
  Workspace<GrowthQueue> growth_queue;
  Output<ClusteredCells> clustered_cells;
  TopoThresholds thresholds;
  Fault damaged{"cells_damaged", "the calorimeter's words broke their format, and gave no clusters"};

  struct Work {
    CellSet reached;
    /// The number of growing cells that have been reached.
    Span<uint32_t> queued;
  };

  BLAU_DEVICE void run(auto& group) const {
    const Span<const uint32_t> words = raw_cells.of(group).span();
    if (words.size() == 0) return;
    if (words.size() != calorimeter->cells + 1 || words[0] != RawCells::header) return report_damage(group);
    const auto queue = growth_queue.claim(group, GrowthQueue::info.max_rows);
    if (!queue) return;
    group.with_scratch([&](Scratch& scratch) { return Work{{scratch, calorimeter->cells}, scratch.take<uint32_t>(1)}; },
                       [&](const Work& work) { grow(group, words.part(1, calorimeter->cells), queue, work); });
  }

  BLAU_DEVICE void grow(auto& group, Span<const uint32_t> energies, const ClaimedRows<uint32_t>& queue,
                        const Work& work) const {
    const auto energy_of = [&](uint32_t cell) { return bit_cast<float>(energies[cell]); };
    const auto significance_of = [&](uint32_t cell) { return abs(energy_of(cell)) / calorimeter->noise[cell]; };
    const auto reach = [&](uint32_t cell, float significance) {
      if (!work.reached.add(cell) || !thresholds.grows(significance)) return;
      const uint32_t slot = atomic_add(work.queued[0], 1);
      if (slot < queue.size()) queue.set(slot, cell);
    };

    work.reached.clear(group);
    group.fill(work.queued, 0);
    const uint32_t unreadable = group.count(energies.size(), [&](uint32_t cell) {
      if (significance_of(cell) > thresholds.seed) reach(cell, significance_of(cell));
      return !(abs(energy_of(cell)) <= CalorimeterCells::max_energy);
    });
    if (unreadable != 0) return report_damage(group);

    BLAU_NO_UNROLL
    for (uint32_t done = 0, queued = work.queued[0]; done < queued; done = queued, queued = work.queued[0]) {
      if (queued > queue.size()) return group.stop(Stop::too_large);
      group.for_each(Tiles<8>{}, queued - done, [&](auto& tile, uint32_t step) {
        const auto neighbours = calorimeter->neighbours_of(queue[done + step]);
        tile.for_each(neighbours.size(), [&](uint32_t link) {
          const float significance = significance_of(neighbours[link]);
          if (significance > thresholds.terminal || thresholds.grows(significance))
            reach(neighbours[link], significance);
        });
      });
    }

    const auto cells = clustered_cells.claim(group, work.reached.count(group));
    if (!cells) return;
    work.reached.for_each(group, [&](uint32_t cell) {
      const float significance = significance_of(cell);
      cells.set(work.reached.rank_of(cell), {cell, energy_of(cell), thresholds.grows(significance) ? significance : 0});
    });
  }

  BLAU_DEVICE void report_damage(auto& group) const {
    group.once([&] { damaged.raise(group); });
  }
};

struct MakeTopoClusters : Algorithm {
  static constexpr const char* name = "make_topo_clusters";
  static constexpr const char* purpose = "Tells topological clusters apart, and sums their cells";
  static constexpr uint32_t threads = 512, scratch_bytes = 96 << 10, groups_per_multiprocessor = 2;

  Input<ClusteredCells> clustered_cells;
  Condition<CalorimeterCells> calorimeter;
  Output<TopoClusters> topo_clusters;

  struct Work {
    CellSet members;
    Automaton automaton;
    /// Of the clusters from some number on. An event with more clusters takes several turns.
    Span<ClusterSums> sums;
  };

  BLAU_DEVICE void run(auto& group) const {
    const auto cells = clustered_cells.of(group);
    group.with_scratch(
        [&](Scratch& scratch) {
          return Work{{scratch, calorimeter->cells}, {scratch, cells.size()}, scratch.take<ClusterSums>(256)};
        },
        [&](const Work& work) {
          work.members.clear(group);
          group.for_each(cells.size(), [&](uint32_t row) { work.members.add(cells[row].cell); });
          work.members.count(group);
          label(group, cells, work);
          measure(group, cells, work);
        });
  }

  /// Gives each cell the row of its cluster's first growing cell.
  BLAU_DEVICE void label(auto& group, const Rows<ClusteredCell>& cells, const Work& work) const {
    const auto for_each_growing_neighbour = [&](uint32_t row, const auto& visit) {
      const auto neighbours = calorimeter->neighbours_of(cells[row].cell);
      for (uint32_t link = 0; link < neighbours.size(); ++link) {
        if (!work.members.has(neighbours[link])) continue;
        const uint32_t other = work.members.rank_of(neighbours[link]);
        if (cells[other].pull > 0) visit(other);
      }
    };
    work.automaton.settle(group, [&](uint32_t row, const auto& visit) {
      if (cells[row].pull > 0) for_each_growing_neighbour(row, visit);
    });
    group.for_each(cells.size(), [&](uint32_t row) {
      if (cells[row].pull > 0) return;
      uint32_t strongest = row;
      for_each_growing_neighbour(row, [&](uint32_t other) {
        if (cells[other].pull > cells[strongest].pull) strongest = other;
      });
      work.automaton.labels[row] = work.automaton.labels[strongest];
    });
  }

  BLAU_DEVICE void measure(auto& group, const Rows<ClusteredCell>& cells, const Work& work) const {
    const Span<uint16_t> labels = work.automaton.labels;
    const Span<uint32_t> numbers = work.automaton.offers;
    const uint32_t count = group.append(
        cells.size(), [&](uint32_t row) { return labels[row] == row; },
        [&](uint32_t row, uint32_t number) { numbers[row] = number; });
    const auto clusters = topo_clusters.claim(group, count);
    if (!clusters) return;
    BLAU_NO_UNROLL
    for (uint32_t first = 0; first < count; first += work.sums.size()) {
      group.fill(work.sums, {});
      group.for_each(cells.size(), [&](uint32_t row) {
        const uint32_t slot = numbers[labels[row]] - first;
        if (slot >= work.sums.size()) return;
        work.sums[slot].add(ClusterSums::of(*calorimeter, cells[row].cell, cells[row].energy, cells[labels[row]].cell));
      });
      group.for_each(cells.size(), [&](uint32_t row) {
        if (labels[row] != row || numbers[row] - first >= work.sums.size()) return;
        clusters.set(numbers[row], work.sums[numbers[row] - first].cluster(calorimeter->phi[cells[row].cell]));
      });
    }
  }
};

}  // namespace blau::inline atlas
