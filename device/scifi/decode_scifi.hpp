#pragma once

// Decodes, sorts and indexes the SciFi's hits. Banks differ much in length, so the pass over them only notes where each
// word came from. Each word then has a thread, which counts its hit in its bin. Once the counts are added up, a hit
// finds its row by comparing its cell with the few others of that bin.

#include "device/event/raw_banks.hpp"
#include "device/scifi/scifi_hits.hpp"
#include "device/scifi/scifi_words.hpp"
#include "stream/algorithm.hpp"
#include "stream/atomic.hpp"
#include "stream/sorted_row.hpp"

namespace blau {

struct DecodeSciFi : Algorithm {
  static constexpr const char* name = "decode_scifi";
  static constexpr const char* purpose = "Makes SciFi hits from the read-out's clusters";
  static constexpr uint32_t threads = 512;
  static constexpr uint32_t scratch_bytes = 74 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 3;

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
  Fault overfull{"scifi_die_overfull", "a SciFi die has more hits than cells, and loses them all"};
  Counter cut_pairs{"scifi_pair_cut_off", "the read-out had no room for the second word of a wide SciFi cluster"};

  static constexpr uint32_t header_bytes = 4;
  static constexpr uint32_t max_bank_words = 743;

  /// Where a 32-bit word of the payload came from. Its halves are two of the SciFi's words.
  struct alignas(2) Origin {
    static constexpr uint8_t version_bits = 0x0F, begins_bank = 0x10, low_ends_bank = 0x20, high_ends_bank = 0x40;
    uint8_t bank;
    /// 0 for a word that describes no cluster.
    uint8_t flags;

    BLAU_DEVICE uint32_t version() const { return flags & version_bits; }
    BLAU_DEVICE bool is_first(uint32_t half) const { return half == 0 && (flags & begins_bank) != 0; }
    BLAU_DEVICE bool is_last(uint32_t half) const { return (flags & low_ends_bank << half) != 0; }
    BLAU_DEVICE bool has(uint32_t half) const { return flags != 0 && (half == 0 || !is_last(0)); }
  };

  /// A hit on its way to its row. It takes the place of its cluster's first word.
  struct Pending {
    uint32_t bits;

    BLAU_DEVICE static Pending of(uint32_t bin, uint32_t arrival, uint32_t half_cell) {
      return {1U << 31 | bin << 16 | half_cell % 128 << 8 | arrival};
    }
    BLAU_DEVICE bool is_hit() const { return bits >> 31 != 0; }
    BLAU_DEVICE uint32_t bin() const { return bit_field(bits, 16, 15); }
    /// How many of the bin's hits were counted before it, which differs from run to run.
    BLAU_DEVICE uint32_t arrival() const { return bits & 0xFF; }
    BLAU_DEVICE uint32_t half_cell_in_die() const { return bit_field(bits, 8, 7); }
  };

  struct Progress {
    uint32_t next_piece, has_overfull_die;
  };

  struct Work {
    Span<const uint32_t> payload;
    /// The number of hits in each bin, and later its first row.
    Span<uint16_t> first;
    /// One for each 16 bits of the payload, and then places for the pieces of very wide clusters.
    Span<Pending> pending;
    Span<Origin> origins;
    /// Those of the hits, by bin and then by arrival.
    Span<uint8_t> half_cells;
    Span<Progress> progress;

    BLAU_DEVICE SciFiWord word_at(uint32_t place) const { return {bit_field(payload[place / 2], place % 2 * 16, 16)}; }
    BLAU_DEVICE SciFiWord word_before(uint32_t place) const {
      return origins[place / 2].is_first(place % 2) ? SciFiWord{SciFiWord::absent} : word_at(place - 1);
    }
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

  BLAU_DEVICE void note_origins(auto& group, const Bank& bank, const Work& work) const {
    const uint32_t count = open_bank(group, bank);
    if (count == 0) return;
    const auto origins = work.origins.part(bank.first_word + header_bytes / 4, (count + 1) / 2);
    const Origin origin{geometry->bank_of_source[bank.source],
                        static_cast<uint8_t>(bank.version == 5 && word_by_word ? 4 : bank.version)};
    for (uint32_t word = 0; word < origins.size(); ++word) origins[word] = origin;
    origins[0].flags |= Origin::begins_bank;
    origins[origins.size() - 1].flags |= count % 2 == 0 ? Origin::high_ends_bank : Origin::low_ends_bank;
  }

  BLAU_DEVICE static Pending count_hit(const Work& work, uint32_t link_bins, uint32_t half_cell) {
    const uint32_t bin = half_cell < 2 * SciFiGeometry::cells_per_die ? link_bins & 0xFFFF : link_bins >> 16;
    const uint32_t arrival = atomic_increment(work.first, bin);
    if (arrival < SciFiGeometry::cells_per_die) return Pending::of(bin, arrival, half_cell);
    atomic_or(work.progress[0].has_overfull_die, 1);
    return {};
  }

  BLAU_DEVICE static void add_piece(const Work& work, Pending hit) {
    const uint32_t place = atomic_add(work.progress[0].next_piece, 1);
    if (place < work.pending.size()) work.pending[place] = hit;
  }

  /// In a row of words that could each take the next, every second one does.
  BLAU_DEVICE static bool ends_pair(const Work& work, uint32_t place, SciFiWord word, SciFiWord before,
                                    uint32_t version) {
    bool is_second = false;
    BLAU_NO_UNROLL
    while (takes_next(before, word, version)) {
      is_second = !is_second;
      word = before;
      before = work.word_before(--place);
    }
    return is_second;
  }

  /// The last hit of the cluster that starts at a place, if one does.
  BLAU_DEVICE Pending read_word(auto& group, const Work& work, uint32_t place) const {
    const Origin origin = work.origins[place / 2];
    if (!origin.has(place % 2)) return {};
    const uint32_t version = origin.version();
    const SciFiWord word = work.word_at(place), before = work.word_before(place);
    const uint32_t link_bins = bins->of_link[origin.bank][min(word.link(), SciFiGeometry::links_per_bank)];
    if (ends_pair(work, place, word, before, version)) return {};

    SciFiClusterHits cluster{word.half_cell()};
    if (word.is_large() && version > 4) {
      const SciFiWord next = origin.is_last(place % 2) ? SciFiWord{SciFiWord::absent} : work.word_at(place + 1);
      if (takes_next(word, next, version)) {
        cluster = pair_cluster(word, next, version);
      } else if (version > 5 && word.may_pair_with(next)) {
        cluster = {};
      } else {
        cut_pairs.raise(group);
      }
    }
    const bool is_out_of_order = version > 5 && before.bits != SciFiWord::absent && word.link() < before.link();
    if (link_bins == SciFiBins::not_connected || cluster.last < 0 || is_out_of_order) {
      const Fault& fault = cluster.last < 0 ? damaged_pair : link_order;
      (link_bins == SciFiBins::not_connected ? unknown_channel : fault).raise(group);
      return {};
    }
    BLAU_NO_UNROLL
    for (uint32_t piece = 0; piece < cluster.pieces; ++piece) {
      add_piece(work, count_hit(work, link_bins, cluster.piece(piece)));
    }
    return count_hit(work, link_bins, cluster.last);
  }

  BLAU_DEVICE void empty_overfull_dies(auto& group, const Work& work) const {
    const auto is_overfull = [&](uint32_t bin) { return work.first[bin] > SciFiGeometry::cells_per_die; };
    group.for_each(work.progress[0].next_piece, [&](uint32_t place) {
      if (is_overfull(work.pending[place].bin())) work.pending[place] = {};
    });
    group.for_each(SciFiBins::count, [&](uint32_t bin) {
      if (!is_overfull(bin)) return;
      overfull.raise(group);
      work.first[bin] = 0;
    });
  }

  /// Hits with the same cell are the same, so their order does not matter.
  BLAU_DEVICE static uint32_t row_of(const Work& work, Pending hit) {
    const uint32_t first = work.first[hit.bin()], count = work.first[hit.bin() + 1] - first;
    const uint32_t own = hit.half_cell_in_die() << 8 | hit.arrival();
    return sorted_row(first, 0, count, work.half_cells.size() - first, [&](uint32_t arrival) {
      return (uint32_t{work.half_cells[first + arrival]} << 8 | arrival) < own;
    });
  }

  BLAU_DEVICE SciFiHit hit_of(Pending hit) const {
    const uint32_t channel = bins->first_channel[hit.bin()] + hit.half_cell_in_die() / 2;
    const SciFiPoint point = geometry->position(channel, hit.half_cell_in_die() % 2);
    return {point.x0, point.z0, SciFiGeometry::lhcb_id(channel)};
  }

  BLAU_DEVICE void store(auto& group, const Work& work) const {
    const auto rows = hits.claim(group, group.prefix_sums(work.first));
    if (!rows) return;
    const auto first_rows = index.claim(group, work.first.size());
    if (!first_rows) return;
    const auto for_each_hit = [&](auto&& visit) {
      group.for_each(work.progress[0].next_piece, [&](uint32_t place) {
        if (work.pending[place].is_hit()) visit(work.pending[place]);
      });
    };
    for_each_hit([&](Pending hit) { work.half_cells[work.first[hit.bin()] + hit.arrival()] = hit.half_cell_in_die(); });
    for_each_hit([&](Pending hit) {
      const SciFiHit placed = hit_of(hit);
      rows.set(row_of(work, hit), placed);
    });
    group.for_each(first_rows.size(), [&](uint32_t bin) { first_rows.set(bin, work.first[bin]); });
  }

  BLAU_DEVICE static uint32_t most_pieces_in(auto& group, Span<const uint32_t> payload) {
    return group.sum(payload.size(), [&](uint32_t index) {
      const SciFiWord low{payload[index] & 0xFFFF}, high{payload[index] >> 16};
      const SciFiWord next{payload[min(index + 1, payload.size() - 1)] & 0xFFFF};
      return most_pieces(low, high) + most_pieces(high, next);
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    group.prefetch(raw.of(group).span());
    const BankList banks(raw.of(group));
    const auto payload = banks.payload();
    const uint32_t words = 2 * payload.size();
    // Rubbish can promise far more pieces than it gives, so only real hits make an event too large.
    constexpr uint32_t max_places = std::numeric_limits<uint16_t>::max();
    static_assert(2 * RawSciFi::info.max_rows <= max_places);
    const uint32_t places = min(words + most_pieces_in(group, payload), max_places);

    const auto layout = [&](Scratch& scratch) {
      return Work{payload,
                  scratch.take<uint16_t>(SciFiBins::count + 1),
                  scratch.take<Pending>(places),
                  scratch.take<Origin>(payload.size()),
                  scratch.take<uint8_t>(places),
                  scratch.take<Progress>(1)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.fill(work.first, 0);
      group.fill(work.origins, {});
      group.fill(work.progress, {words, 0});
      group.for_each(banks.size(), [&](uint32_t bank) { note_origins(group, banks[bank], work); });
      group.for_each(words, [&](uint32_t place) { work.pending[place] = read_word(group, work, place); });
      if (work.progress[0].next_piece > places) return group.stop(Stop::too_large);
      if (work.progress[0].has_overfull_die != 0) empty_overfull_dies(group, work);
      store(group, work);
    });
  }
};

}  // namespace blau
