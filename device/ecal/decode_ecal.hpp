#pragma once

#include "device/ecal/ecal_counts.hpp"
#include "device/event/raw_banks.hpp"
#include "stream/algorithm.hpp"
#include "stream/atomic.hpp"

namespace blau {

/// First a thread for each bank finds where its cards begin. Then each cell fetches its own count, whose place follows
/// from its channel number. So every cell is written once and in order, whatever banks are missing.
struct DecodeEcal : Algorithm {
  static constexpr const char* name = "decode_ecal";
  static constexpr const char* purpose = "Unpacks the ADC count of each cell of the electromagnetic calorimeter";
  /// For sum_ecal.
  static constexpr bool sees_stopped_events = true;
  static constexpr bool is_idle_without_input = true;

  Input<RawEcal> raw;
  Condition<EcalGeometry> geometry;
  Output<EcalCounts> counts;

  Fault wrong_version{"ecal_bank_version", "an ECAL bank was dropped: its version is not that of the geometry"};
  Fault unknown_card{"ecal_card_unknown", "an ECAL bank was dropped: it names a card that is not in the geometry"};
  Fault truncated{"ecal_bank_truncated", "an ECAL bank was dropped: it ends in the middle of a card"};
  Fault malformed{"ecal_bank_malformed", "an ECAL bank was dropped: it, or one of its cards, has the wrong length"};
  Fault repeated_card{"ecal_card_repeated", "an ECAL card came twice, and the first was kept"};

  enum class Damage { none, wrong_version, unknown_card, truncated, malformed };

  /// Where a card's data begin, in words of the payload. The top bit says that the words are big-endian.
  using CardStarts = std::array<uint32_t, EcalGeometry::max_cards>;
  static constexpr uint32_t absent = ~0U, big_endian = 1U << 31;

  /// Each card has a header, trigger data, a pattern that marks its long fields, and then the fields.
  BLAU_DEVICE Damage walk_packed(const Bank& bank, auto&& visit) const {
    if (bank.bytes % 4 != 0) return Damage::truncated;
    for (uint32_t word = 0; word < bank.words.size();) {
      const uint32_t header = bank.words[word];
      const uint32_t pattern = word + 1 + (bit_field(header, 0, 7) + 3) / 4;
      if (pattern >= bank.words.size()) return Damage::truncated;
      const uint32_t length = 1 + (EcalGeometry::channels_per_card / 2 + count_ones(bank.words[pattern]) + 3) / 4;
      if (bit_field(header, 7, 7) != 4 * length) return Damage::malformed;
      word = pattern + length;
      if (word > bank.words.size()) return Damage::truncated;
      const uint32_t card = geometry->card_at_address[bit_field(header, 14, 9)];
      if (card == EcalGeometry::none) return Damage::unknown_card;
      visit(card, bank.first_word + pattern);
    }
    return Damage::none;
  }

  /// Trigger data, and then three slots of 12 words.
  BLAU_DEVICE Damage walk_run_3(const Bank& bank, auto&& visit) const {
    constexpr uint32_t slots = EcalGeometry::slots_per_bank, words_per_slot = 12;
    const uint32_t skipped = bank.version == 6 ? 0 : slots, bytes = 4 * (skipped + slots * words_per_slot);
    if (bank.bytes != bytes) return bank.bytes < bytes ? Damage::truncated : Damage::malformed;
    const uint32_t first_address = slots * bit_field(bank.source, 0, 11);
    if (first_address >= geometry->address_count) return Damage::unknown_card;
    for (uint32_t slot = 0; slot < slots; ++slot) {
      const uint32_t card = geometry->card_at_address[first_address + slot];
      if (card == EcalGeometry::none) continue;
      visit(card, (bank.first_word + skipped + slot * words_per_slot) | (bank.version == 4 ? big_endian : 0));
    }
    return Damage::none;
  }

  /// Calls visit(card, start) for each card, up to the first damage.
  BLAU_DEVICE Damage walk(const Bank& bank, auto&& visit) const {
    if (bank.bytes == 0) return Damage::none;
    const bool is_packed = bank.type == BankType::ecal_packed;
    if (is_packed != geometry->has_packed_banks() || bank.version < geometry->first_bank_version ||
        bank.version > geometry->last_bank_version) {
      return Damage::wrong_version;
    }
    return is_packed ? walk_packed(bank, visit) : walk_run_3(bank, visit);
  }

  BLAU_DEVICE void find_cards(const auto& group, const Bank& bank, CardStarts& starts) const {
    const Damage damage = walk(bank, [](uint32_t /*card*/, uint32_t /*start*/) {});
    if (damage == Damage::wrong_version) return wrong_version.raise(group);
    if (damage == Damage::unknown_card) return unknown_card.raise(group);
    if (damage == Damage::truncated) return truncated.raise(group);
    if (damage == Damage::malformed) return malformed.raise(group);
    walk(bank, [&](uint32_t card, uint32_t start) {
      if (atomic_min(starts[card], start) != absent) repeated_card.raise(group);
    });
  }

  /// Fields of 4 or 12 bits, from the least significant bit on.
  BLAU_DEVICE static int32_t packed_count(Span<const uint32_t> words, uint32_t start, uint32_t channel) {
    const uint32_t pattern = words[start];
    const bool is_long = bit_field(pattern, channel, 1) != 0;
    const uint32_t width = is_long ? 12 : 4, first_bit = 4 * channel + 8 * count_ones(bit_field(pattern, 0, channel));
    const uint64_t both = uint64_t{words[start + 1 + (first_bit + width - 1) / 32]} << 32 |  //
                          words[start + 1 + first_bit / 32];
    return static_cast<int32_t>(bit_field(static_cast<uint32_t>(both >> first_bit % 32), 0, width)) -
           (is_long ? 256 : 8);
  }

  /// Fields of 12 bits, from the most significant bit on. Eight of them come down one fibre.
  BLAU_DEVICE static int32_t run_3_count(Span<const uint32_t> words, uint32_t start, uint32_t channel) {
    const auto word = [&](uint32_t index) {
      const uint32_t value = words[(start & ~big_endian) + channel / 8 * 3 + index];
      if ((start & big_endian) == 0) return value;
      return value << 24 | (value & 0xFF00) << 8 | (value >> 8 & 0xFF00) | value >> 24;
    };
    const bool fibre_is_off = word(0) == 0xFFF000FF && word(1) == 0xF000FFF0 && word(2) == 0x00FFF000;
    if (fibre_is_off) return EcalCounts::no_value;
    const uint32_t first_bit = channel % 8 * 12;
    const uint64_t both = uint64_t{word(first_bit / 32)} << 32 | word((first_bit + 11) / 32);
    return static_cast<int32_t>(both >> (52 - first_bit % 32) & 0xFFF) - 256;
  }

  BLAU_DEVICE void run(auto& group) const {
    group.prefetch(raw.of(group).span());
    const BankList banks(raw.of(group));
    if (banks.size() == 0 || !geometry->exists()) return;
    CardStarts& starts = group.fixed_scratch(Type<CardStarts>{});
    group.fill(Span(starts.data(), EcalGeometry::max_cards), absent);
    group.for_each(banks.size(), [&](uint32_t bank) { find_cards(group, banks[bank], starts); });

    const auto rows = counts.claim(group, EcalGeometry::cell_count);
    if (!rows) return;
    const Span<const uint32_t> words = banks.payload();
    const bool is_packed = geometry->has_packed_banks();
    group.for_each(EcalGeometry::cell_count, [&](uint32_t cell) {
      const uint32_t input = geometry->channel_of_cell[cell], channel = input % EcalGeometry::channels_per_card;
      const uint32_t start = input == EcalGeometry::none ? absent : starts[input / EcalGeometry::channels_per_card];
      int32_t count = EcalCounts::no_value;
      if (start != absent) count = is_packed ? packed_count(words, start, channel) : run_3_count(words, start, channel);
      rows.set(cell, static_cast<int16_t>(count));
    });
  }
};

}  // namespace blau
