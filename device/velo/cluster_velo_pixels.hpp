#pragma once

// VELO clusters from super-pixels, which are blocks of 2 columns by 4 rows. A cluster is a largest set of fired pixels
// that touch at sides or corners, whatever its size.
//
// The fired pixels of a block form one or two pieces. With the blocks sorted by sensor, column and row, each looks back
// for its neighbours, and pieces that touch are united. The first piece of each cluster then sums the others.

#include "device/velo/velo_banks.hpp"
#include "device/velo/velo_hits.hpp"
#include "stream/tasks.hpp"

namespace blau {

/// In order of sensor and column. SortVeloClusters turns them into VeloHits.
struct VeloPixelClusters : Table<VeloHit> {
  static constexpr TableInfo info{"velo_pixel_clusters", VeloHits::info.typical_rows, VeloHits::info.max_rows};
};

/// From the top: the sensor, the block's column and row, and a bit for each pixel, the left column's being the low
/// four.
struct SuperPixel {
  uint32_t bits;

  static constexpr uint32_t rows = 64;

  BLAU_DEVICE uint32_t pixels() const { return bits & 0xFF; }
  /// Rises by 1 with the row, and by `rows` with the column.
  BLAU_DEVICE uint32_t address() const { return bits >> 8; }
  BLAU_DEVICE uint32_t row() const { return bit_field(bits, 8, 6); }
  BLAU_DEVICE uint32_t column() const { return bit_field(bits, 14, 9); }
  BLAU_DEVICE uint32_t sensor() const { return bits >> 23; }

  /// Piece 0 is the lowest run of rows that have a fired pixel. Piece 1 is the rest, which is usually nothing.
  BLAU_DEVICE uint32_t piece(uint32_t which) const {
    const uint32_t fired_rows = (pixels() | pixels() >> 4) & 0xF;
    const uint32_t first_run = fired_rows & ~(fired_rows + (fired_rows & (0U - fired_rows)));
    return pixels() & (which == 0 ? first_run * 0x11 : ~(first_run * 0x11));
  }

  /// Whether some pixels of this block touch some of one that comes at most a column and a row before it.
  BLAU_DEVICE bool touches(uint32_t own, SuperPixel earlier, uint32_t others) const {
    const uint32_t row_step = earlier.row() + 1 - row();
    if (row_step > 2) return false;
    const bool same_column = earlier.column() == column();
    const uint32_t own_rows = ((same_column ? own | own >> 4 : own) & 0xF) << 4;
    const uint32_t other_rows = ((same_column ? others | others >> 4 : others >> 4) & 0xF) << 4 * row_step;
    return ((own_rows | own_rows << 1 | own_rows >> 1) & other_rows) != 0;
  }
};

struct ClusterVeloPixels : Algorithm {
  static constexpr const char* name = "cluster_velo_pixels";
  static constexpr const char* purpose = "Forms VELO clusters from super-pixels, in events without Retina clusters";
  static constexpr uint32_t threads = 1024;
  static constexpr uint32_t groups_per_multiprocessor = 2;
  static constexpr uint32_t scratch_bytes = 110 << 10;
  static constexpr bool is_idle_without_input = true;

  Input<RawVeloPixels> raw;
  Condition<VeloGeometry> geometry;
  Output<VeloPixelClusters> clusters;

  Fault truncated = velo_bank_truncated;
  Fault unknown_version = velo_bank_version;
  Fault unknown_channel = velo_channel_unknown;

  static_assert(2 * RawVeloPixels::info.max_rows <= 0x10000, "a piece's number must fit in 16 bits");

  /// Piece p of block b has the number 2 b + p.
  struct Work {
    BinSort sort;
    Span<SuperPixel> blocks;
    /// An earlier piece of the same cluster, or the piece itself if there is none.
    Span<uint32_t> parents;

    /// The sort's keys are dead by then, and hold the first piece of the cluster, for both pieces of each block.
    BLAU_DEVICE uint32_t& leaders(uint32_t block) const { return sort.keys[block]; }
    BLAU_DEVICE uint32_t leader(uint32_t piece) const { return bit_field(leaders(piece / 2), piece % 2 * 16, 16); }
  };

  BLAU_DEVICE void read_bank(auto& tile, const Bank& bank, const Work& work) const {
    const VeloWords opened = open_velo_bank(tile, bank, truncated, unknown_version);
    tile.for_each(opened.words.size(), [&](uint32_t index) {
      const uint32_t word = opened.words[index];
      const uint32_t sensor = opened.sensor(word, 23);
      if (SuperPixel{word}.pixels() == 0) return;
      if (sensor >= VeloGeometry::sensor_count || 2 * SuperPixel{word}.column() >= VeloGeometry::column_count) {
        return unknown_channel.raise(tile);
      }
      if (!is_absent(*geometry, sensor))
        work.sort.keys[opened.first_word + index] = sensor << 23 | bit_field(word, 0, 23);
    });
  }

  /// Whatever the order of the calls, all the pieces of a cluster end up leading to its first.
  BLAU_DEVICE static void unite(Span<uint32_t> parents, uint32_t one, uint32_t other) {
    while (one != other) {
      const uint32_t later = max(one, other);
      other = min(one, other);
      one = atomic_min(parents[later], other);
      if (one == later) return;
    }
  }

  /// Adds a contact for each earlier block that this one touches. A contact is their two numbers, in 16 bits each.
  BLAU_DEVICE static void list_contacts(const Work& work, uint32_t block, const TaskQueue<uint32_t>& queue) {
    const SuperPixel own = work.blocks[block];
    // The emptied copies of a stuck block would each look back over all the others.
    if (own.pixels() == 0) return;
    BLAU_NO_UNROLL
    for (uint32_t before = block; before-- > 0;) {
      const SuperPixel other = work.blocks[before];
      if (other.address() + SuperPixel::rows + 1 < own.address()) return;
      if (own.touches(own.pixels(), other, other.pixels())) queue.add(block << 16 | before);
    }
  }

  BLAU_DEVICE static void unite_pieces(const Work& work, uint32_t block, uint32_t before) {
    const SuperPixel own = work.blocks[block], other = work.blocks[before];
    if (own.piece(1) == 0 && other.piece(1) == 0) return unite(work.parents, 2 * block, 2 * before);
    BLAU_NO_UNROLL
    for (uint32_t pieces = 0; pieces < 4; ++pieces) {
      if (!own.touches(own.piece(pieces / 2), other, other.piece(pieces % 2))) continue;
      unite(work.parents, 2 * block + pieces / 2, 2 * before + pieces % 2);
    }
  }

  /// A block that came more than once keeps all its pixels in its first copy.
  BLAU_DEVICE static void join_repeats(auto& group, const Work& work, uint32_t blocks) {
    const auto repeats = [&](uint32_t block) {
      return block > 0 && block < blocks && work.blocks[block].address() == work.blocks[block - 1].address();
    };
    if (group.count(blocks, repeats) == 0) return;
    group.for_each(blocks, [&](uint32_t block) {
      uint32_t bits = work.blocks[block].bits;
      for (uint32_t copy = block + 1; !repeats(block) && repeats(copy); ++copy) bits |= work.blocks[copy].bits;
      work.sort.keys[block] = repeats(block) ? bits & ~0xFFU : bits;
    });
    group.for_each(blocks, [&](uint32_t block) { work.blocks[block] = {work.sort.keys[block]}; });
  }

  BLAU_DEVICE static void find_leaders(auto& group, const Work& work, uint32_t blocks) {
    group.for_each(2 * blocks, [&](uint32_t piece) { work.parents[piece] = piece; });
    for_each_task(
        group, work.sort.keys, blocks, [&](uint32_t block, const auto& queue) { list_contacts(work, block, queue); },
        [&](uint32_t contact) { unite_pieces(work, contact >> 16, contact & 0xFFFF); });
    const auto leader_of = [&](uint32_t piece) {
      while (work.parents[piece] != piece) piece = work.parents[piece];
      return piece;
    };
    group.for_each(
        blocks, [&](uint32_t block) { work.leaders(block) = leader_of(2 * block) | leader_of(2 * block + 1) << 16; });
  }

  BLAU_DEVICE VeloHit make_cluster(const Work& work, uint32_t blocks, uint32_t leader) const {
    uint32_t pixels = 0, column_sum = 0, row_sum = 0;
    const uint32_t sensor = work.blocks[leader / 2].sensor();
    // A cluster has no gap in its columns, so it has ended once a whole column has passed without it.
    uint32_t last_address = work.blocks[leader / 2].address();
    for (uint32_t block = leader / 2; block < blocks; ++block) {
      const SuperPixel place = work.blocks[block];
      if (place.address() > last_address + SuperPixel::rows + 1) break;
      const uint32_t fired = (work.leader(2 * block) == leader ? place.piece(0) : 0) |
                             (work.leader(2 * block + 1) == leader ? place.piece(1) : 0);
      if (fired == 0) continue;
      last_address = place.address();
      pixels += count_ones(fired);
      column_sum += count_ones(fired) * 2 * place.column() + count_ones(fired & 0xF0);
      row_sum += count_ones(fired) * 4 * place.row() + count_ones(fired & 0xAA) + 2 * count_ones(fired & 0xCC);
    }
    const auto count = static_cast<float>(pixels);
    const VeloPoint point =
        geometry->position(sensor, column_sum / pixels, static_cast<float>(column_sum % pixels) / count,
                           static_cast<float>(row_sum) / count);
    return {point.x, point.y, point.z, VeloGeometry::lhcb_id(sensor, column_sum / pixels, row_sum / pixels)};
  }

  BLAU_DEVICE void store_clusters(auto& group, const Work& work, uint32_t blocks) const {
    const auto leads = [&](uint32_t block, uint32_t piece) {
      return work.blocks[block].piece(piece) != 0 && work.leader(2 * block + piece) == 2 * block + piece ? 1U : 0U;
    };
    // The parents are dead too, and now list the leaders.
    const uint32_t count = group.scan(
        blocks, [&](uint32_t block) { return leads(block, 0) + leads(block, 1); },
        [&](uint32_t block, uint32_t slot) {
          if (leads(block, 0) != 0) work.parents[slot++] = 2 * block;
          if (leads(block, 1) != 0) work.parents[slot] = 2 * block + 1;
        });
    const auto rows = clusters.claim(group, count);
    if (!rows) return;
    group.for_each(count,
                   [&](uint32_t cluster) { rows.set(cluster, make_cluster(work, blocks, work.parents[cluster])); });
  }

  BLAU_DEVICE void run(auto& group) const {
    group.prefetch(raw.of(group).span());
    const BankList banks(raw.of(group));
    if (banks.size() == 0) return;
    const uint32_t words = banks.payload().size();
    const auto layout = [&](Scratch& scratch) {
      return Work{BinSort(scratch, words, VeloGeometry::sensor_count * 8, 20), scratch.take<SuperPixel>(words),
                  scratch.take<uint32_t>(2 * words)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.fill(work.sort.keys, BinSort::skip);
      group.for_each(Tiles<4>{}, banks.size(), [&](auto& tile, uint32_t bank) { read_bank(tile, banks[bank], work); });
      const uint32_t blocks = work.sort.count(group);
      work.sort.place(group, [&](uint32_t word, uint32_t position) { work.blocks[position] = {work.sort.keys[word]}; });
      join_repeats(group, work, blocks);
      find_leaders(group, work, blocks);
      store_clusters(group, work, blocks);
    });
  }
};

}  // namespace blau
