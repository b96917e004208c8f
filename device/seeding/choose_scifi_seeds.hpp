#pragma once

// The last step of the seeding. Each hit goes to the best candidate that has it, and a candidate that loses more than a
// few is a clone or a ghost.

#include "device/seeding/scifi_tracks.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct ChooseSciFiSeeds : Algorithm {
  static constexpr const char* name = "choose_scifi_seeds";
  static constexpr const char* purpose = "Keeps the best SciFi tracks that share few hits";
  static constexpr uint32_t threads = 128;
  static constexpr uint32_t scratch_bytes = 24 << 10;

  Input<FreeSciFiHitRows> hit_rows;
  Input<SciFiCandidates> candidates;
  Output<SciFiSeeds> seeds;

  Parameter<float> min_score{"min_score", -2, "", "the lowest logarithm of the odds that a track is real", -50, 50};
  Parameter<uint32_t> max_shared_hits{
      "max_shared_hits", 3, "", "the most hits that a track may share with better ones", 0, 12};

  BLAU_DEVICE void run(auto& group) const {
    const auto rows = hit_rows.of(group);
    const auto tracks = candidates.of(group);
    const auto layout = [&](Scratch& scratch) { return scratch.take<uint32_t>(rows.size()); };
    group.with_scratch(layout, [&](const auto& owners) {
      const auto for_each_bid = [&](uint32_t candidate, auto&& visit) {
        const SciFiLayerHits hits = tracks[candidate].hits;
        const uint32_t rank = rank_by_score(tracks[candidate].score, candidate);
        BLAU_UNROLL
        for (const uint16_t hit : hits) {
          if (hit != no_hit) visit(owners[hit], rank);
        }
      };
      group.fill(owners, ~0U);
      group.for_each(tracks.size(), [&](uint32_t candidate) {
        if (tracks[candidate].score < min_score) return;
        for_each_bid(candidate, [](uint32_t& owner, uint32_t rank) { atomic_min(owner, rank); });
      });
      const auto is_kept = [&](uint32_t candidate) {
        if (tracks[candidate].score < min_score) return false;
        uint32_t lost = 0;
        for_each_bid(candidate, [&](uint32_t owner, uint32_t rank) { lost += owner != rank ? 1 : 0; });
        return lost <= max_shared_hits;
      };
      const auto kept = seeds.claim(group, group.count(tracks.size(), is_kept));
      if (!kept) return;
      group.append(tracks.size(), is_kept, [&](uint32_t candidate, uint32_t row) {
        SciFiTrack seed = tracks[candidate];
        BLAU_UNROLL
        for (uint16_t& hit : seed.hits) hit = hit == no_hit ? no_hit : rows[hit];
        kept.set(row, seed);
      });
    });
  }
};

}  // namespace blau
