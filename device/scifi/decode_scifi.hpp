#pragma once

// Decodes, sorts and indexes the SciFi's hits. Banks differ much in length, so a first pass only notes where each word
// came from, and a thread then takes a word. It looks back over any wide clusters before it, to learn whether it starts
// a cluster or ends one. A hit's sort key holds its whole channel, so nothing else needs to be kept of it.

#include "device/event/raw_banks.hpp"
#include "device/scifi/scifi_hits.hpp"
#include "device/scifi/scifi_words.hpp"
#include "stream/algorithm.hpp"
#include "stream/bin_sort.hpp"

namespace blau {

struct DecodeSciFi : Algorithm {
  static constexpr const char* name = "decode_scifi";
  static constexpr const char* purpose = "Makes SciFi hits from the read-out's clusters";
  static constexpr uint32_t threads = 512;
  static constexpr uint32_t scratch_bytes = 72 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 3;

  Input<RawSciFi> raw;
  Condition<SciFiGeometry> geometry;
  Output<SciFiHits> hits;
  Output<SciFiHitIndex> index;

  Parameter<bool> word_by_word{"word_by_word", false, "",
                               "make a hit of every word of a version 5 bank, as Allen does, and ignore its pairs"};

  Fault truncated{"scifi_bank_truncated", "a SciFi bank ends within its header or a word"};
  Fault oversized{"scifi_bank_oversized", "a SciFi bank has more words than its links can send"};
  Fault unknown_version{"scifi_bank_version", "a SciFi bank has a version that does not go with the geometry"};
  Fault unknown_source{"scifi_source_unknown", "a SciFi bank has a source ID that the geometry lacks"};
  Fault unknown_channel{"scifi_channel_unknown", "a SciFi word names a link that is not connected"};
  Fault link_order{"scifi_link_order", "a SciFi word has a lower link than the word before it"};
  Fault damaged_pair{"scifi_pair_damaged", "the two words of a wide SciFi cluster do not fit together"};
  Counter cut_pairs{"scifi_pair_cut_off", "the read-out had no room for the second word of a wide SciFi cluster"};

  static constexpr uint32_t header_bytes = 4;
  static constexpr uint32_t max_bank_words = 743;

  /// Where a word came from. It waits in the place of the word's key.
  struct Origin {
    uint32_t bits;

    BLAU_DEVICE static Origin of(uint32_t bank, uint32_t version, uint32_t word, uint32_t words) {
      return {(bank << 24 | version << 20 | (words - 1)) + word * ((1U << 10) - 1)};
    }
    BLAU_DEVICE uint32_t bank() const { return bits >> 24; }
    BLAU_DEVICE uint32_t version() const { return bit_field(bits, 20, 4); }
    BLAU_DEVICE uint32_t words_before() const { return bit_field(bits, 10, 10); }
    BLAU_DEVICE uint32_t words_after() const { return bit_field(bits, 0, 10); }
  };

  /// The items to sort are the payload's words, and then the pieces of very wide clusters.
  struct Work {
    BinSort sort;
    Span<uint32_t> next_piece;
  };

  // A key is a hit's bin, its place in the zone, and a bit that says if the cells run towards -x. The place is the low
  // 15 bits of the channel and the fraction, with those fields inverted that count against x.
  static constexpr uint32_t bits_within_bin = 17;

  BLAU_DEVICE static uint32_t inverted_fields(uint32_t place, bool cells_fall) {
    const bool modules_fall = bit_field(place, 15, 1) == 0;
    return place ^ (modules_fall ? 0x7000U : 0U) ^ (cells_fall ? 0xFFFU : 0U);
  }

  BLAU_DEVICE uint32_t key_of(uint32_t link_channel, int32_t half_cell) const {
    const uint32_t half_channel = 2 * link_channel + half_cell;
    const uint32_t channel = half_channel / 2;
    const bool cells_fall = geometry->dies[SciFiGeometry::die_of(channel)].x_step < 0;
    const uint32_t bin = scifi_bin(SciFiGeometry::zone_of(channel), geometry->position(channel, half_channel % 2).x0);
    return bin << bits_within_bin | inverted_fields(half_channel & 0xFFFF, cells_fall) << 1 | (cells_fall ? 1 : 0);
  }

  BLAU_DEVICE SciFiHit hit_of(uint32_t key) const {
    const uint32_t place = inverted_fields(bit_field(key, 1, 16), (key & 1) != 0);
    const uint32_t zone = (key >> bits_within_bin) / scifi_bins_per_zone;
    const uint32_t channel = SciFiGeometry::first_channel + (zone << 15) + place / 2;
    const SciFiPoint point = geometry->position(channel, place % 2);
    return {point.x0, point.z0, SciFiGeometry::lhcb_id(channel)};
  }

  BLAU_DEVICE static SciFiWord word_at(Span<const uint32_t> payload, uint32_t item) {
    return {bit_field(payload[item / 2], item % 2 * 16, 16)};
  }

  /// The number of a bank's words that describe clusters. None if it is damaged, which the tile then counts.
  BLAU_DEVICE uint32_t open_bank(auto& tile, const Bank& bank) const {
    const auto refuse = [&](const Fault& fault) {
      tile.once([&] { fault.raise(tile); });
      return 0U;
    };
    if (bank.bytes == 0) return 0;
    if (bank.version < geometry->first_bank_version || bank.version > geometry->last_bank_version) {
      return refuse(unknown_version);
    }
    if (geometry->bank_of_source[bank.source] == SciFiGeometry::unknown_bank) return refuse(unknown_source);
    if (bank.bytes < header_bytes || bank.bytes % 2 != 0) return refuse(truncated);
    uint32_t words = (bank.bytes - header_bytes) / 2;
    if (words > 0 && bank.half_word(bank.bytes / 2 - 1) == 0) --words;
    return words > max_bank_words ? refuse(oversized) : words;
  }

  BLAU_DEVICE void note_origins(auto& tile, const Bank& bank, const Work& work) const {
    const uint32_t words = open_bank(tile, bank);
    const uint32_t version = bank.version == 5 && word_by_word ? 4 : bank.version;
    const uint32_t cabled_bank = geometry->bank_of_source[bank.source];
    const uint32_t first_item = 2 * bank.first_word + header_bytes / 2;
    tile.for_each(words, [&](uint32_t word) {
      work.sort.keys[first_item + word] = Origin::of(cabled_bank, version, word, words).bits;
    });
  }

  /// In a run of words of which each would take the next, every other one does.
  BLAU_DEVICE static bool ends_pair(Span<const uint32_t> payload, uint32_t item, SciFiWord word, Origin origin) {
    uint32_t run = 0;
    BLAU_NO_UNROLL
    for (; run < origin.words_before(); ++run) {
      const SciFiWord before = word_at(payload, item - run - 1);
      if (!takes_next(before, word, origin.version())) break;
      word = before;
    }
    return run % 2 != 0;
  }

  BLAU_DEVICE SciFiClusterHits read_cluster(auto& group, Span<const uint32_t> payload, uint32_t item,
                                            Origin origin) const {
    const SciFiWord word = word_at(payload, item);
    const uint32_t version = origin.version();
    if (!word.is_large() || version == 4) return {word.half_cell()};
    const SciFiWord next = origin.words_after() > 0 ? word_at(payload, item + 1) : SciFiWord{~0U};
    if (takes_next(word, next, version)) return pair_cluster(word, next, version);
    if (word.may_pair_with(next) && version > 5) return {};
    cut_pairs.raise(group);
    return {word.half_cell()};
  }

  /// The key of the last hit of the cluster that a word starts. The cluster's other hits get items of their own.
  BLAU_DEVICE uint32_t decode_word(auto& group, Span<const uint32_t> payload, uint32_t item, Origin origin,
                                   const Work& work) const {
    const auto drop = [&](const Fault& fault) {
      fault.raise(group);
      return BinSort::skip;
    };
    const SciFiWord word = word_at(payload, item);
    if (ends_pair(payload, item, word, origin)) return BinSort::skip;
    const bool is_link = word.link() < SciFiGeometry::links_per_bank;
    const uint32_t link_channel = is_link ? geometry->links[origin.bank()][word.link()] : 0;
    if (link_channel == 0) return drop(unknown_channel);
    if (origin.version() > 5 && origin.words_before() > 0 && word.link() < word_at(payload, item - 1).link()) {
      return drop(link_order);
    }
    const SciFiClusterHits cluster = read_cluster(group, payload, item, origin);
    if (cluster.last < 0) return drop(damaged_pair);
    BLAU_NO_UNROLL
    for (uint32_t piece = 0; piece < cluster.pieces; ++piece) {
      const int32_t half_cell = cluster.first_piece + static_cast<int32_t>(piece) * SciFiClusterHits::piece_step;
      work.sort.keys[atomic_add(work.next_piece[0], 1)] = key_of(link_channel, half_cell);
    }
    return key_of(link_channel, cluster.last);
  }

  BLAU_DEVICE void run(auto& group) const {
    const BankList banks(raw.of(group));
    const auto payload = banks.payload();
    const uint32_t words = 2 * payload.size();
    const uint32_t items = words + group.sum(payload.size(), [&](uint32_t index) {
      const SciFiWord low{payload[index] & 0xFFFF}, high{payload[index] >> 16};
      const SciFiWord next{index + 1 < payload.size() ? payload[index + 1] & 0xFFFF : 0};
      return most_pieces(low, high) + most_pieces(high, next);
    });
    if (items > BinSort::max_items) return group.stop(Stop::too_large);

    const auto layout = [&](Scratch& scratch) {
      return Work{BinSort(scratch, items, scifi_bins, bits_within_bin), scratch.take<uint32_t>(1)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      const Span<uint32_t> keys = work.sort.keys;
      group.fill(keys, BinSort::skip);
      group.fill(work.next_piece, words);
      group.for_each(Tiles<4>{}, banks.size(),
                     [&](auto& tile, uint32_t bank) { note_origins(tile, banks[bank], work); });
      group.for_each(words, [&](uint32_t item) {
        if (keys[item] != BinSort::skip) keys[item] = decode_word(group, payload, item, Origin{keys[item]}, work);
      });

      const auto sorted = hits.claim(group, work.sort.count(group));
      if (!sorted) return;
      const auto first_hits = index.claim(group, scifi_bins + 1);
      if (!first_hits) return;
      work.sort.place(group, [&](uint32_t item, uint32_t position) { sorted.set(position, hit_of(keys[item])); });
      group.for_each(first_hits.size(), [&](uint32_t bin) { first_hits.set(bin, work.sort.first(bin)); });
    });
  }
};

}  // namespace blau
