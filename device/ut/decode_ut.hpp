#pragma once

// Decodes, sorts and indexes the UT's hits. Banks differ much in length, so the pass over them only packs each cluster
// into a word of scratch. Placing the clusters in space, and sorting them, is then spread evenly over the threads.

#include "device/ut/ut_banks.hpp"
#include "device/ut/ut_hits.hpp"
#include "stream/algorithm.hpp"
#include "stream/bin_sort.hpp"

namespace blau {

struct DecodeUt : Algorithm {
  static constexpr const char* name = "decode_ut";
  static constexpr const char* purpose = "Makes UT hits from clusters or from single strips";
  static constexpr uint32_t threads = 192;
  static constexpr uint32_t scratch_bytes = 31 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 7;

  Input<RawUt> raw;
  Condition<UtGeometry> geometry;
  Output<UtHits> ut_hits;
  Output<UtHitIndex> ut_hit_index;

  Parameter<uint32_t> max_cluster_strips{
      "max_cluster_strips", 128, "", "a longer run of strips, in a bank of version 4, is taken for noise", 1, 254};

  Fault truncated{"ut_bank_truncated", "a UT bank is shorter than its counts say"};
  Fault unknown_version{"ut_bank_version", "a UT bank has a version other than 3 and 4"};
  Fault overflow{"ut_bank_overflow", "a UT bank has more hits than its board can send"};
  Fault unknown_channel{"ut_channel_unknown", "a UT word comes from a board or lane that is not connected"};
  Counter dropped_runs{"ut_runs_dropped", "a run of UT strips has no charge, or is longer than max_cluster_strips"};

  struct Work {
    BinSort sort;
    /// One for each word of the banks.
    Span<PackedUtCluster> clusters;
  };

  BLAU_DEVICE void count_damage(const auto& group, UtBankSummary::Damage damage) const {
    if (damage == UtBankSummary::Damage::truncated) truncated.raise(group);
    if (damage == UtBankSummary::Damage::unknown_version) unknown_version.raise(group);
    if (damage == UtBankSummary::Damage::overflow) overflow.raise(group);
  }

  /// Gives each run of neighbouring strips a cluster at its centre of charge, in the place of its last strip.
  BLAU_DEVICE void cluster_lane(const auto& group, const UtStripLane& lane, uint32_t board,
                                Span<PackedUtCluster> of_lane) const {
    const bool is_connected = geometry->lanes[board][lane.number()].connected();
    if (!is_connected) unknown_channel.raise(group, of_lane.size());

    uint32_t length = 0, charge = 0, moment = 0;
    BLAU_NO_UNROLL
    for (uint32_t word = 0; word < of_lane.size(); ++word) {
      of_lane[word] = PackedUtCluster::none();
      if (!is_connected) continue;
      charge += lane.charge(word);
      moment += lane.charge(word) * length++;
      const uint32_t next_strip = lane.strip(word) + 1;
      if (word + 1 < of_lane.size() && lane.strip(word + 1) == next_strip) continue;
      if (charge == 0 || length > max_cluster_strips) {
        dropped_runs.raise(group);
      } else {
        constexpr uint32_t steps = 1U << PackedUtCluster::fraction_bits;
        const uint32_t centre = (next_strip - length) * steps + moment * steps / charge;
        of_lane[word] = PackedUtCluster::of_version_4(board, lane.number(), centre);
      }
      length = charge = moment = 0;
    }
  }

  BLAU_DEVICE void unpack(const auto& group, const Bank& bank, Span<PackedUtCluster> of_bank) const {
    const uint32_t board = UtGeometry::board_of(bank.source);
    if (board >= UtGeometry::max_boards) {
      unknown_channel.raise(group, of_bank.size());
      BLAU_NO_UNROLL
      for (uint32_t word = 0; word < of_bank.size(); ++word) of_bank[word] = PackedUtCluster::none();
    } else if (bank.version == 3) {
      BLAU_NO_UNROLL
      for (uint32_t word = 0; word < of_bank.size(); word += 2) {
        const uint32_t both = bank.words[(ut_version_3_header + word) / 2];
        of_bank[word] = PackedUtCluster::of_version_3(board, both);
        if (word + 1 < of_bank.size()) of_bank[word + 1] = PackedUtCluster::of_version_3(board, both >> 16);
      }
    } else {
      BLAU_NO_UNROLL
      for (uint32_t number = 0, first = 0; first < of_bank.size(); ++number) {
        const UtStripLane lane(bank, number);
        cluster_lane(group, lane, board, of_bank.part(first, lane.size()));
        first += lane.size();
      }
    }
  }

  BLAU_DEVICE UtHit make_hit(PackedUtCluster cluster, const UtLane& lane) const {
    const UtSector sector = geometry->sectors[lane.sector];
    const UtSegment segment = sector.segment(cluster.strip(lane));
    const float y_middle = fma(0.5F, sector.height, segment.y_begin);
    return {.x0 = fma(segment.dxdy - geometry->layer_dxdy[lane.layer], y_middle, segment.x0),
            .z = segment.z,
            .y_middle = y_middle,
            .half_height = 0.5F * abs(sector.height),
            .id = lane.first_id + cluster.named_strip(),
            .variance = square(sector.pitch) * (1.F / 12),
            .sector = lane.sector,
            .layer = lane.layer};
  }

  BLAU_DEVICE uint32_t bin_of(const auto& group, PackedUtCluster cluster) const {
    if (!cluster.exists()) return BinSort::skip;
    const UtLane lane = cluster.lane_in(*geometry);
    if (!lane.connected()) {
      unknown_channel.raise(group);
      return BinSort::skip;
    }
    const UtHit hit = make_hit(cluster, lane);
    return ut_bin(hit.layer, ut_band(hit.y_middle), ut_bin_in_band(hit.x0));
  }

  BLAU_DEVICE void store(auto& group, const Work& work) const {
    group.for_each(work.clusters.size(),
                   [&](uint32_t item) { work.sort.keys[item] = bin_of(group, work.clusters[item]); });
    const auto hits = ut_hits.claim(group, work.sort.count(group));
    if (!hits) return;
    const auto index = ut_hit_index.claim(group, ut_bins + 1);
    if (!index) return;
    work.sort.place(group, [&](uint32_t item, uint32_t position) {
      const PackedUtCluster cluster = work.clusters[item];
      hits.set(position, make_hit(cluster, cluster.lane_in(*geometry)));
    });
    group.for_each(index.size(), [&](uint32_t bin) { index.set(bin, work.sort.first(bin)); });
  }

  BLAU_DEVICE void run(auto& group) const {
    group.prefetch(raw.of(group).span());
    const BankList banks(raw.of(group));
    if (banks.size() == 0) return;
    const auto words_in = [&](uint32_t bank) { return summarise_ut_bank(banks[bank]).words; };
    const uint32_t words = group.sum(banks.size(), words_in);
    if (words > UtHits::info.max_rows) return group.stop(Stop::too_large);

    const auto layout = [&](Scratch& scratch) {
      return Work{BinSort(scratch, words, ut_bins, 0), scratch.take<PackedUtCluster>(words)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.scan(banks.size(), words_in, [&](uint32_t bank, uint32_t first) {
        const UtBankSummary summary = summarise_ut_bank(banks[bank]);
        if (summary.damage != UtBankSummary::Damage::none) return count_damage(group, summary.damage);
        unpack(group, banks[bank], work.clusters.part(first, summary.words));
      });
      store(group, work);
    });
  }
};

}  // namespace blau
