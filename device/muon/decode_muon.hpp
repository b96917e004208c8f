#pragma once

#include "device/muon/muon_banks.hpp"
#include "device/muon/muon_cells.hpp"
#include "device/muon/muon_hits.hpp"
#include "stream/algorithm.hpp"
#include "stream/atomic.hpp"

namespace blau {

/// Each signal sets a bit in the word of its cell, within which every x strip crosses every y strip. Counting bits then
/// tells where each channel and each hit belongs. Nothing is compared or searched for, so the work is linear in the
/// signals and the hits, even in a shower, and the order of the banks does not matter.
struct DecodeMuon : Algorithm {
  static constexpr const char* name = "decode_muon";
  static constexpr const char* purpose = "Makes muon hits from pads and from the crossings of strips";
  static constexpr uint32_t threads = 128;
  static constexpr uint32_t groups_per_multiprocessor = 10;
  static constexpr uint32_t scratch_bytes = 18 << 10;

  Input<RawMuon> raw;
  Condition<MuonGeometry> geometry;
  Condition<MuonCells> cells;
  Output<MuonHits> hits;
  Output<MuonHitIndex> index;

  Fault wrong_version{"muon_bank_version", "a muon bank was dropped: its version is not that of the geometry"};
  Fault unknown_board{"muon_board_unknown", "a muon bank was dropped: its board is not in the geometry"};
  Fault truncated{"muon_bank_truncated", "a muon bank was dropped: it is shorter than its counts say"};
  Fault malformed{"muon_bank_malformed", "a muon bank was dropped: its link mask or a block's length is impossible"};
  Fault error_bank{"muon_error_bank", "a muon board reported an error"};
  Fault unknown_channel{"muon_channel_unknown", "a muon signal was dropped: its channel is not connected"};
  Fault repeated_channel{"muon_channel_repeated", "a muon channel fired twice, and its earlier time was kept"};

  static constexpr uint32_t x_strip_bits = (1U << MuonCells::first_y_bit) - 1;

  /// Two counts in one word, so that one prefix sum serves both. Neither can reach 65,536.
  struct Counts {
    uint32_t packed;

    BLAU_DEVICE static Counts in_cell(uint32_t fired) {
      const uint32_t channels = count_ones(fired);
      const uint32_t x_strips = count_ones(fired & x_strip_bits);
      const uint32_t crossings = x_strips * (channels - x_strips);
      return {(crossings > 0 ? crossings : channels) << 16 | channels};
    }
    BLAU_DEVICE uint32_t hits() const { return packed >> 16; }
    BLAU_DEVICE uint32_t channels() const { return packed & 0xFFFF; }
  };

  /// Of two for the same channel, the smaller word is the earlier.
  struct Signal {
    uint32_t packed;

    BLAU_DEVICE static Signal of(uint32_t channel, uint32_t time) { return {time << 16 | channel}; }
    BLAU_DEVICE uint32_t channel() const { return packed & 0xFFFF; }
    BLAU_DEVICE int32_t time() const { return static_cast<int32_t>(packed >> 16); }
  };

  struct Work {
    Span<MuonBlock> blocks;
    Span<uint32_t> block_count;
    /// By cell: the channels that fired, and the Counts of all cells before it.
    Span<uint32_t> fired;
    Span<uint32_t> before;
    /// One Signal for each channel that fired, in order of cell and bit.
    Span<uint32_t> signals;
  };

  /// Counts the bank's damage, and returns the number of signals that it contributes.
  BLAU_DEVICE uint32_t inspect(const auto& group, const MuonBankReader& reader, const Bank& bank) const {
    uint32_t signals = 0;
    const auto damage = reader.walk(bank, [&](const MuonBlock& block) { signals += reader.signal_count(block); });
    if (bank.type == BankType::muon_error) error_bank.raise(group);
    if (damage == MuonBankDamage::none) return signals;
    if (damage == MuonBankDamage::wrong_version) wrong_version.raise(group);
    if (damage == MuonBankDamage::unknown_board) unknown_board.raise(group);
    if (damage == MuonBankDamage::truncated) truncated.raise(group);
    if (damage == MuonBankDamage::malformed) malformed.raise(group);
    return 0;
  }

  /// The blocks of the sound banks, in any order.
  BLAU_DEVICE static Span<const MuonBlock> list_blocks(auto& group, const BankList& banks, const MuonBankReader& reader,
                                                       const Work& work) {
    group.fill(work.block_count, 0);
    group.for_each(banks.size(), [&](uint32_t position) {
      const Bank bank = banks[position];
      uint32_t blocks = 0;
      if (reader.walk(bank, [&](const MuonBlock& /*block*/) { ++blocks; }) != MuonBankDamage::none) return;
      uint32_t slot = atomic_add(work.block_count[0], blocks);
      reader.walk(bank, [&](const MuonBlock& block) { work.blocks[slot++] = block; });
    });
    return work.blocks.part(0, work.block_count[0]);
  }

  BLAU_DEVICE void mark(const auto& group, const Work& work, uint32_t channel) const {
    const uint32_t slot = cells->slot_of_channel[channel];
    if (slot == MuonCells::not_connected) return unknown_channel.raise(group);
    const uint32_t bit = 1U << slot % MuonCells::bits_per_cell;
    if ((atomic_or(work.fired[slot / MuonCells::bits_per_cell], bit) & bit) != 0) repeated_channel.raise(group);
  }

  BLAU_DEVICE void file_signal(const Work& work, uint32_t channel, uint32_t time) const {
    const uint32_t slot = cells->slot_of_channel[channel];
    if (slot == MuonCells::not_connected) return;
    const uint32_t cell = slot / MuonCells::bits_per_cell;
    const uint32_t rank = count_ones(bit_field(work.fired[cell], 0, slot % MuonCells::bits_per_cell));
    atomic_min(work.signals[Counts{work.before[cell]}.channels() + rank], Signal::of(channel, time).packed);
  }

  /// An x strip makes a hit with each y strip of its cell. If the cell has only one kind, each strip is a hit itself.
  BLAU_DEVICE void store_hits_of(uint32_t position, const Work& work, const ClaimedRows<MuonHit>& rows) const {
    const Signal signal{work.signals[position]};
    const uint32_t slot = cells->slot_of_channel[signal.channel()];
    const uint32_t fired = work.fired[slot / MuonCells::bits_per_cell];
    const Counts before{work.before[slot / MuonCells::bits_per_cell]};
    const bool is_y_strip = slot % MuonCells::bits_per_cell >= MuonCells::first_y_bit;
    const uint32_t x_strips = count_ones(fired & x_strip_bits);
    if (is_y_strip && x_strips > 0) return;

    const uint32_t partners = is_y_strip ? 0 : count_ones(fired & ~x_strip_bits);
    const bool crossed = partners > 0;
    const MuonTile own = geometry->cabling[signal.channel()];
    const MuonRegion& region = geometry->regions[own.station_region()];
    const MuonGrid grid = crossed ? region.pads : (is_y_strip ? region.y_strips : region.x_strips);
    const uint32_t count = max(partners, 1U);
    const uint32_t first_hit = before.hits() + (position - before.channels()) * count;
    BLAU_NO_UNROLL
    for (uint32_t hit = 0; hit < count; ++hit) {
      const Signal partner{crossed ? work.signals[before.channels() + x_strips + hit] : 0};
      const MuonTile tile = crossed ? own.crossed_with(geometry->cabling[partner.channel()]) : own;
      const MuonPlace place = geometry->place(grid, tile);
      const MuonHalfSize size = geometry->half_sizes[place.size];
      rows.set(first_hit + hit, {place.x, place.y, size.x, size.y, place.z, tile, static_cast<int16_t>(signal.time()),
                                 static_cast<int16_t>(signal.time() - partner.time()), crossed ? 0U : 1U});
    }
  }

  BLAU_DEVICE void run(auto& group) const {
    group.prefetch(raw.of(group).span());
    const BankList banks(raw.of(group));
    if (banks.size() == 0) return;
    const MuonBankReader reader(banks, *geometry);
    const uint32_t signals =
        group.sum(banks.size(), [&](uint32_t bank) { return inspect(group, reader, banks[bank]); });
    const uint32_t cell_count = cells->count();
    const auto layout = [&](Scratch& scratch) {
      // A block that is not empty takes at least a word of its bank.
      return Work{scratch.take<MuonBlock>(banks.payload().size()), scratch.take<uint32_t>(1),
                  scratch.take<uint32_t>(cell_count + 1), scratch.take<uint32_t>(cell_count + 1),
                  scratch.take<uint32_t>(min(signals, cell_count * MuonCells::bits_per_cell))};
    };
    group.with_scratch(layout, [&](const auto& work) {
      const auto blocks = list_blocks(group, banks, reader, work);
      group.fill(work.fired, 0);
      reader.for_each_signal(group, blocks, [&](uint32_t channel, uint32_t /*time*/) { mark(group, work, channel); });
      group.for_each(cell_count + 1,
                     [&](uint32_t cell) { work.before[cell] = Counts::in_cell(work.fired[cell]).packed; });
      const Counts total{group.prefix_sums(work.before)};
      group.fill(work.signals, ~0U);
      reader.for_each_signal(group, blocks, [&](uint32_t channel, uint32_t time) { file_signal(work, channel, time); });

      const auto rows = hits.claim(group, total.hits());
      if (!rows) return;
      group.for_each(total.channels(), [&](uint32_t position) { store_hits_of(position, work, rows); });
      const auto first_hits = index.claim(group, MuonHitIndex::size);
      if (!first_hits) return;
      group.for_each(MuonHitIndex::size, [&](uint32_t sector) {
        first_hits.set(sector, Counts{work.before[cells->first_cell[sector]]}.hits());
      });
    });
  }
};

}  // namespace blau
