#pragma once

// Decodes, sorts and indexes the SciFi's hits. A thread reads a bank from end to end. Each bin is fed by one bank, so
// counting its hits also numbers them, and once the counts are added up every hit knows its row.

#include "device/event/raw_banks.hpp"
#include "device/scifi/scifi_hits.hpp"
#include "device/scifi/scifi_words.hpp"
#include "stream/algorithm.hpp"
#include "stream/atomic.hpp"

namespace blau {

struct DecodeSciFi : Algorithm {
  static constexpr const char* name = "decode_scifi";
  static constexpr const char* purpose = "Makes SciFi hits from the read-out's clusters";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t scratch_bytes = 55 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 4;

  Input<RawSciFi> raw;
  Condition<SciFiGeometry> geometry;
  Condition<SciFiBins> bins;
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
  Fault overfull{"scifi_die_overfull", "a SciFi die has more hits than cells"};
  Counter cut_pairs{"scifi_pair_cut_off", "the read-out had no room for the second word of a wide SciFi cluster"};

  static constexpr uint32_t header_bytes = 4;
  static constexpr uint32_t max_bank_words = 743;

  /// A hit on its way to its row. It takes the place of its cluster's first word.
  struct Pending {
    static constexpr uint32_t none = 0;
    uint32_t bits;

    BLAU_DEVICE static Pending of(uint32_t bin, uint32_t place, uint32_t half_cell) {
      return {1U << 31 | bin << 16 | place << 8 | half_cell};
    }
    BLAU_DEVICE bool is_hit() const { return bits >> 31 != 0; }
    BLAU_DEVICE uint32_t bin() const { return bit_field(bits, 16, 15); }
    BLAU_DEVICE uint32_t place_in_bin() const { return bit_field(bits, 8, 8); }
    BLAU_DEVICE uint32_t cell_in_die() const { return bit_field(bits, 1, 6); }
    BLAU_DEVICE uint32_t fraction() const { return bits & 1; }
  };

  struct Work {
    /// The number of hits in each bin, and later its first row.
    Span<uint16_t> first;
    /// The payload, 16 bits to a place, and then places for the pieces of very wide clusters.
    Span<uint32_t> pending;
    Span<uint32_t> next_piece;
  };

  /// The number of a bank's words that describe clusters. None if it is damaged, which is then counted.
  BLAU_DEVICE uint32_t open_bank(auto& group, const Bank& bank) const {
    const auto refuse = [&](const Fault& fault) {
      fault.raise(group);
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

  /// Numbers a hit within its bin.
  BLAU_DEVICE uint32_t count_hit(auto& group, const Work& work, uint32_t link_bins, uint32_t half_cell) const {
    const uint32_t bin = half_cell < 2 * SciFiGeometry::cells_per_die ? link_bins & 0xFFFF : link_bins >> 16;
    const uint32_t place = work.first[bin];
    if (place >= SciFiGeometry::cells_per_die) {
      overfull.raise(group);
      return Pending::none;
    }
    work.first[bin] = place + 1;
    return Pending::of(bin, place, half_cell).bits;
  }

  BLAU_DEVICE static void add_piece(const Work& work, uint32_t hit) {
    if (hit == Pending::none) return;
    const uint32_t place = atomic_add(work.next_piece[0], 1);
    if (place < work.pending.size()) work.pending[place] = hit;
  }

  /// `pairs` is the first version with the bank's rule for wide clusters. It is a constant to keep the loop short.
  template <uint32_t pairs>
  BLAU_DEVICE void read_words(auto& group, const Bank& bank, uint32_t count, const Work& work) const {
    const uint32_t version = pairs < 6 ? pairs : max(bank.version, 6U);
    const uint32_t* links = held_address(bins->of_link[geometry->bank_of_source[bank.source]].data());
    const auto words = work.pending.part(2 * bank.first_word + header_bytes / 2, count);
    const auto word_at = [&](uint32_t place) { return SciFiWord{place < count ? words[place] : SciFiWord::absent}; };
    const auto bins_of = [&](SciFiWord word) { return links[min(word.link(), SciFiGeometry::links_per_bank)]; };
    uint32_t lowest_link = 0;
    // Each turn asks for the next one's bins, so that it need not wait for them.
    SciFiWord coming = word_at(0);
    uint32_t coming_bins = bins_of(coming);
    BLAU_NO_UNROLL
    for (uint32_t place = 0; place < count;) {
      const SciFiWord word = coming, next = word_at(place + 1);
      const uint32_t link_bins = coming_bins;
      const bool is_pair = takes_next(word, next, version);
      coming = is_pair ? word_at(place + 2) : next;
      coming_bins = bins_of(coming);
      SciFiClusterHits cluster = is_pair ? pair_cluster(word, next, version) : SciFiClusterHits{word.half_cell()};
      if (pairs > 4 && word.is_large() && !is_pair) {
        if (pairs > 5 && word.may_pair_with(next)) {
          cluster = {};
        } else {
          cut_pairs.raise(group);
        }
      }
      if (link_bins == SciFiBins::not_connected) {
        unknown_channel.raise(group);
      } else if (cluster.last < 0 || (pairs > 5 && word.link() < lowest_link)) {
        (cluster.last < 0 ? damaged_pair : link_order).raise(group);
      } else {
        BLAU_NO_UNROLL
        for (uint32_t piece = 0; piece < cluster.pieces; ++piece) {
          add_piece(work, count_hit(group, work, link_bins, cluster.piece(piece)));
        }
        words[place] = count_hit(group, work, link_bins, cluster.last);
      }
      lowest_link = word.link();
      place += is_pair ? 2 : 1;
    }
  }

  BLAU_DEVICE void read_bank(auto& group, const Bank& bank, const Work& work) const {
    const uint32_t count = open_bank(group, bank);
    if (count == 0) return;
    if (bank.version > 5) return read_words<6>(group, bank, count, work);
    if (bank.version == 5 && !word_by_word) return read_words<5>(group, bank, count, work);
    read_words<4>(group, bank, count, work);
  }

  /// A quarter of a layer has five banks, of falling length. This order gives the threads of a warp banks alike.
  BLAU_DEVICE static uint32_t bank_for(uint32_t item, uint32_t banks) {
    constexpr uint32_t quarters = 4 * SciFiGeometry::layer_count, per_quarter = 5;
    return banks == quarters * per_quarter ? item % quarters * per_quarter + item / quarters : item;
  }

  BLAU_DEVICE SciFiHit hit_of(Pending hit) const {
    const uint32_t channel = bins->first_channel[hit.bin()] + hit.cell_in_die();
    const SciFiPoint point = geometry->position(channel, hit.fraction());
    return {point.x0, point.z0, SciFiGeometry::lhcb_id(channel)};
  }

  BLAU_DEVICE static uint32_t most_pieces_in(auto& group, Span<const uint32_t> payload) {
    return group.sum(payload.size(), [&](uint32_t index) {
      const SciFiWord low{payload[index] & 0xFFFF}, high{payload[index] >> 16};
      const SciFiWord next{payload[min(index + 1, payload.size() - 1)] & 0xFFFF};
      return most_pieces(low, high) + most_pieces(high, next);
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const BankList banks(raw.of(group));
    const auto payload = banks.payload();
    const uint32_t words = 2 * payload.size();
    // Rubbish can promise far more pieces than it gives, so only real hits make an event too large.
    constexpr uint32_t max_places = std::numeric_limits<uint16_t>::max();
    static_assert(2 * RawSciFi::info.max_rows <= max_places);
    const uint32_t places = min(words + most_pieces_in(group, payload), max_places);

    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint16_t>(SciFiBins::count + 1), scratch.take<uint32_t>(places),
                  scratch.take<uint32_t>(1)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.fill(work.first, 0);
      group.for_each(payload.size(), [&](uint32_t place) {
        work.pending[2 * place] = payload[place] & 0xFFFF;
        work.pending[2 * place + 1] = payload[place] >> 16;
      });
      group.fill(work.next_piece, words);
      group.for_each(banks.size(), [&](uint32_t item) { read_bank(group, banks[bank_for(item, banks.size())], work); });
      if (work.next_piece[0] > places) return group.stop(Stop::too_large);

      const auto rows = hits.claim(group, group.prefix_sums(work.first));
      if (!rows) return;
      const auto first_rows = index.claim(group, work.first.size());
      if (!first_rows) return;
      group.for_each(work.next_piece[0], [&](uint32_t place) {
        const Pending hit{work.pending[place]};
        if (hit.is_hit()) rows.set(work.first[hit.bin()] + hit.place_in_bin(), hit_of(hit));
      });
      group.for_each(first_rows.size(), [&](uint32_t bin) { first_rows.set(bin, work.first[bin]); });
    });
  }
};

}  // namespace blau
