#pragma once

#include "device/seeding/scifi_tracks.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct ListFreeSciFiHits : Algorithm {
  static constexpr const char* name = "list_free_scifi_hits";
  static constexpr const char* purpose = "Lists the SciFi hits that no long track has, for the seeding";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t scratch_bytes = 4 << 10;

  Input<SciFiHits> hits;
  Input<SciFiHitIndex> index;
  OptionalInput<LongTracks> long_tracks;
  Output<FreeSciFiHits> free_hits;
  Output<FreeSciFiHitIndex> free_index;
  Output<FreeSciFiHitRows> free_rows;

  Parameter<uint32_t> max_hits{"max_hits", 15000, "", "an event with more free hits is not seeded", 0, 60000};
  Counter skipped{"seeding_skipped", "an event had more free SciFi hits than max_hits, and was not seeded"};

  struct Work {
    /// A bit for each hit, and the number of free hits before each word.
    Span<uint32_t> is_used, before;

    BLAU_DEVICE uint32_t free_before(uint32_t hit) const {
      return before[hit / 32] + count_ones(bit_field(~is_used[hit / 32], 0, hit % 32));
    }
  };

  BLAU_DEVICE void mark_used(auto& group, const Work& work) const {
    const auto tracks = long_tracks.of(group);
    group.fill(work.is_used, 0);
    group.for_each(tracks.size(), [&](uint32_t track) {
      const SciFiLayerHits used = tracks[track].scifi_hits;
      BLAU_UNROLL
      for (const uint16_t hit : used) {
        if (hit != no_hit) atomic_or(work.is_used[hit / 32], 1U << hit % 32);
      }
    });
    group.for_each(work.before.size(), [&](uint32_t word) { work.before[word] = count_ones(~work.is_used[word]); });
    group.prefix_sums(work.before);
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto all = hits.of(group);
    const auto firsts = index.of(group);
    if (all.size() == 0) return;
    const uint32_t words = all.size() / 32 + 1;
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint32_t>(words), scratch.take<uint32_t>(words)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      mark_used(group, work);
      const uint32_t count = work.free_before(all.size());
      if (count > max_hits) {
        group.once([&] { skipped.raise(group); });
        return;
      }
      const auto kept = free_hits.claim(group, count);
      if (!kept) return;
      const auto rows = free_rows.claim(group, count);
      if (!rows) return;
      const auto kept_firsts = free_index.claim(group, firsts.size());
      if (!kept_firsts) return;
      const auto load_hit = [&](uint32_t hit) { return all[hit]; };
      group.for_each_loaded(all.size(), load_hit, [&](uint32_t hit, const SciFiHit& loaded) {
        if (bit_field(work.is_used[hit / 32], hit % 32, 1) != 0) return;
        const uint32_t row = work.free_before(hit);
        kept.set(row, loaded);
        rows.set(row, hit);
      });
      group.for_each_loaded(
          firsts.size(), [&](uint32_t bin) { return firsts[bin]; },
          [&](uint32_t bin, uint32_t first) { kept_firsts.set(bin, work.free_before(first)); });
    });
  }
};

}  // namespace blau
