#pragma once

// The two versions of the muon banks. Both are a chain of blocks, each of which gives its own length.

#include "device/event/raw_banks.hpp"
#include "device/muon/muon_geometry.hpp"
#include "stream/group.hpp"

namespace blau {

enum class MuonBankDamage { none, wrong_version, unknown_board, truncated, malformed };

/// A block that lies within its bank. In version 2 it is a run of 16-bit signals from one board. In version 3 it is the
/// map and the times of one link.
struct alignas(8) MuonBlock {
  /// Among the event's muon payloads.
  uint32_t first_byte;
  uint16_t bytes;
  /// The board's or the link's first index into MuonGeometry::cabling.
  uint16_t first_channel;
};

class MuonBankReader {
public:
  BLAU_DEVICE MuonBankReader(const BankList& banks, const MuonGeometry& geometry)
      : payload_(banks.payload()), geometry_(geometry), version_(geometry.bank_version) {}

  /// Calls visit(block) for each block that is not empty, up to the first damage.
  BLAU_DEVICE MuonBankDamage walk(const Bank& bank, auto&& visit) const {
    if (bank.bytes == 0) return MuonBankDamage::none;
    if (bank.version != version_) return MuonBankDamage::wrong_version;
    return version_ == 2 ? walk_groups(bank, visit) : walk_links(bank, visit);
  }

  BLAU_DEVICE uint32_t signal_count(const MuonBlock& block) const {
    if (version_ == 2) return block.bytes / 2;
    const HitMap map = hit_map(block);
    return count_ones(map.low) + count_ones(map.high);
  }

  /// Calls visit(channel, time) for every signal of the blocks.
  BLAU_DEVICE void for_each_signal(auto& group, Span<const MuonBlock> blocks, auto&& visit) const {
    if (version_ == 3) {
      return group.for_each(blocks.size(), [&](uint32_t index) { read_link(blocks[index], visit); });
    }
    group.for_each(Tiles<4>{}, blocks.size(), [&](auto& tile, uint32_t index) {
      const MuonBlock block = blocks[index];
      tile.for_each(block.bytes / 2, [&](uint32_t signal) {
        const uint32_t word = bits_at(block.first_byte + 2 * signal, 16);
        visit(block.first_channel + bit_field(word, 0, 12), word >> 12);
      });
    });
  }

private:
  static constexpr uint32_t groups_per_board = 4;
  static constexpr uint32_t map_bytes = 7;
  static constexpr uint32_t first_time_nibble = 13;
  static constexpr uint32_t max_times = 12;
  static constexpr uint32_t synchronisation_flag = 1U << 4;
  static constexpr uint32_t link_mask_flag = 1U << 5;

  /// Channels 0 to 27, and 28 to 47.
  struct HitMap {
    static constexpr uint32_t low_channels = 28;
    uint32_t low, high;
  };

  BLAU_DEVICE uint32_t bits_at(uint32_t byte, uint32_t count) const {
    return bit_field(payload_[byte / 4], byte % 4 * 8, count);
  }

  BLAU_DEVICE uint32_t big_endian_at(uint32_t byte, uint32_t bytes) const {
    uint32_t value = 0;
    BLAU_UNROLL
    for (uint32_t next = 0; next < bytes; ++next) value = value << 8 | bits_at(byte + next, 8);
    return value;
  }

  /// The 48 bits that follow the nibble of the block's length.
  BLAU_DEVICE HitMap hit_map(const MuonBlock& block) const {
    return {big_endian_at(block.first_byte + 3, 4) >> 4, bit_field(big_endian_at(block.first_byte, 3), 0, 20)};
  }

  BLAU_DEVICE void read_link(const MuonBlock& block, auto&& visit) const {
    const uint32_t end_of_times = min(first_time_nibble + max_times, 2U * block.bytes);
    HitMap map = hit_map(block);
    for (uint32_t nibble = first_time_nibble; (map.low | map.high) != 0; ++nibble) {
      const bool is_low = map.low != 0;
      const uint32_t channel = is_low ? lowest_bit(map.low) : HitMap::low_channels + lowest_bit(map.high);
      if (is_low) map.low &= map.low - 1;
      if (!is_low) map.high &= map.high - 1;
      const uint32_t pair = nibble < end_of_times ? bits_at(block.first_byte + nibble / 2, 8) : 0;
      visit(block.first_channel + channel, nibble % 2 == 0 ? pair >> 4 : pair & 15);
    }
  }

  BLAU_DEVICE static MuonBlock block_at(const Bank& bank, uint32_t byte, uint32_t bytes, uint32_t first_channel) {
    return {4 * bank.first_word + byte, static_cast<uint16_t>(bytes), static_cast<uint16_t>(first_channel)};
  }

  /// The top five bits of a source ID may name the detector's side, which the cabling knows already.
  BLAU_DEVICE static uint32_t board_of(const Bank& bank, uint32_t bits) {
    constexpr uint32_t side_a = 13;
    constexpr uint32_t side_c = 14;
    const uint32_t side = bank.source >> 11;
    return side == side_a || side == side_c ? bit_field(bank.source, 0, bits) : bank.source;
  }

  BLAU_DEVICE MuonBankDamage walk_groups(const Bank& bank, auto&& visit) const {
    // Only version 3 says how to read an error bank.
    if (bank.type == BankType::muon_error) return MuonBankDamage::none;
    const uint32_t board = board_of(bank, 11);
    if (board >= MuonGeometry::board_count) return MuonBankDamage::unknown_board;
    const uint32_t words = bank.bytes / 2;
    if (words == 0) return bank.bytes == 0 ? MuonBankDamage::none : MuonBankDamage::truncated;
    // The bank starts with a counted part for the hardware trigger of the past, in whole 32-bit words.
    uint32_t next = (bank.half_word(0) + 3) & ~1U;
    for (uint32_t group = 0; group < groups_per_board; ++group) {
      if (next >= words) return MuonBankDamage::truncated;
      const uint32_t signals = bank.half_word(next++);
      if (next + signals > words) return MuonBankDamage::truncated;
      if (signals > 0) visit(block_at(bank, 2 * next, 2 * signals, board * MuonGeometry::addresses_per_board));
      next += signals;
    }
    return MuonBankDamage::none;
  }

  BLAU_DEVICE MuonBankDamage walk_links(const Bank& bank, auto&& visit) const {
    const uint32_t half_board = board_of(bank, 8);
    const uint32_t active = half_board < MuonGeometry::half_board_count ? geometry_.active_links[half_board] : 0;
    if (active == 0) return MuonBankDamage::unknown_board;
    const uint32_t flags = bank.byte(0);
    if ((flags & synchronisation_flag) != 0) return MuonBankDamage::none;
    const bool has_mask = (flags & link_mask_flag) != 0;
    uint32_t next = 1 + (has_mask ? 3 : 0) + (bank.type == BankType::muon_error ? 3 : 0);
    if (bank.bytes < max(next, 1 + active)) return MuonBankDamage::truncated;
    uint32_t links = has_mask ? big_endian_at(4 * bank.first_word + 1, 3) : (1U << active) - 1;
    if (links >> active != 0) return MuonBankDamage::malformed;

    for (; links != 0; links &= links - 1) {
      if (next >= bank.bytes) return MuonBankDamage::truncated;
      const uint32_t bytes = (bank.byte(next) >> 4) + 1;
      if (bytes > 1) {
        if (bytes < map_bytes) return MuonBankDamage::malformed;
        if (next + bytes > bank.bytes) return MuonBankDamage::truncated;
        const uint32_t link = half_board * MuonGeometry::links_per_half_board + lowest_bit(links);
        visit(block_at(bank, next, bytes, link * MuonGeometry::channels_per_link));
      }
      next += bytes;
    }
    return MuonBankDamage::none;
  }

  Span<const uint32_t> payload_;
  const MuonGeometry& geometry_;
  uint32_t version_;
};

}  // namespace blau
