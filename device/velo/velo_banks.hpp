#pragma once

// The framing that the VELO's two kinds of bank share. Versions 2 and 3 have a bank for each sensor, which starts with
// a count. Version 4 has one for each pair of sensors, and a bit of each word says which.

#include "device/event/raw_banks.hpp"
#include "device/velo/velo_geometry.hpp"
#include "stream/algorithm.hpp"

namespace blau {

inline constexpr Fault velo_bank_truncated{"velo_bank_truncated", "a VELO bank is shorter than its count says"};
inline constexpr Fault velo_bank_version{"velo_bank_version", "a VELO bank has a version other than 2, 3 and 4"};
inline constexpr Fault velo_channel_unknown{"velo_channel_unknown", "a VELO word names no sensor or column"};

/// The words of a bank that describe clusters or pixels.
struct VeloWords {
  Span<const uint32_t> words;
  /// The place of words[0] in BankList::payload().
  uint32_t first_word = 0;
  uint32_t version = 0;
  uint32_t first_sensor = 0;

  BLAU_DEVICE uint32_t sensor(uint32_t word, uint32_t pair_bit) const {
    return first_sensor + (version == 4 ? bit_field(word, pair_bit, 1) : 0);
  }
};

/// Nothing if the bank is damaged, which the tile then counts.
BLAU_DEVICE VeloWords open_velo_bank(auto& tile, const Bank& bank, const Fault& truncated,
                                     const Fault& unknown_version) {
  const uint32_t whole_words = bank.bytes / 4;
  if (bank.version == 4) return {bank.words.part(0, whole_words), bank.first_word, 4, 2 * (bank.source & 0x1FF)};
  const bool is_known = bank.version == 2 || bank.version == 3;
  if (is_known && whole_words > 0 && bank.words[0] < whole_words) {
    return {bank.words.part(1, bank.words[0]), bank.first_word + 1, bank.version, bank.source};
  }
  if (bank.bytes > 0) tile.once([&] { (is_known ? truncated : unknown_version).raise(tile); });
  return {};
}

BLAU_DEVICE bool is_absent(const VeloGeometry& geometry, uint32_t sensor) {
  return bit_field(geometry.absent_module_pairs, sensor / (2 * VeloGeometry::sensors_per_module), 1) != 0;
}

}  // namespace blau
