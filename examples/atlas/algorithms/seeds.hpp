#pragma once

// Track seeds. Each space point in turn is the middle of its seeds, and a tile of threads serves it. The tile lists the
// point's pairs inwards and outwards, finds the best inner pair for each outer one, and keeps the best few triplets.
// Nothing is known of layers, so it serves any tracker in a solenoid.

#include "algorithms/triplets.hpp"
#include "stream/tasks.hpp"

namespace blau::inline atlas {

struct TripletSeed {
  /// Rows of the space points.
  uint16_t inner, middle, outer;
  /// In steps of 1 / chi2_steps.
  uint16_t chi2;
  float curvature;

  static constexpr float chi2_steps = 16;

  BLAU_DEVICE static TripletSeed of(uint32_t inner, uint32_t middle, uint32_t outer, const Triplet& triplet) {
    return {static_cast<uint16_t>(inner), static_cast<uint16_t>(middle), static_cast<uint16_t>(outer),
            static_cast<uint16_t>(to_int(triplet.chi2 * chi2_steps)), triplet.curvature};
  }
};

inline constexpr uint32_t max_seeds_per_point = 4, max_pairs_per_side = 256;

/// By middle point, and then from the best to the worst.
struct TripletSeeds : Table<TripletSeed> {
  static constexpr TableInfo info{
      .name = "triplet_seeds", .typical_rows = 8000, .max_rows = max_seeds_per_point * SpacePoints::info.max_rows};
};

/// max_seeds_per_point for each point.
struct SeedSlots : Table<TripletSeed> {
  static constexpr TableInfo info{.name = "seed_slots",
                                  .typical_rows = max_seeds_per_point * SpacePoints::info.typical_rows,
                                  .max_rows = TripletSeeds::info.max_rows};
};

/// Orders a middle point's triplets: by score, and then by the places of their pairs in its lists.
struct TripletRank {
  static constexpr uint32_t none = ~0U;

  BLAU_DEVICE static uint32_t of(const Triplet& triplet, uint32_t inner, uint32_t outer) {
    constexpr float lowest_score = -64, steps = 128;
    return triplet.score == infinity
               ? none
               : to_bin((triplet.score - lowest_score) * steps, 0xFFFF) << 16 | outer << 8 | inner;
  }
  BLAU_DEVICE static uint32_t inner(uint32_t rank) { return bit_field(rank, 0, 8); }
  BLAU_DEVICE static uint32_t outer(uint32_t rank) { return bit_field(rank, 8, 8); }
};

struct FindTripletSeeds : Algorithm {
  static constexpr const char* name = "find_triplet_seeds";
  static constexpr const char* purpose = "Finds triplets of space points that fit a helix from the beam line";
  static constexpr uint32_t threads = 256, scratch_bytes = 48 << 10, groups_per_multiprocessor = 4;

  Input<SpacePoints> space_points;
  Input<PhiIndex> phi_index;
  Workspace<SeedSlots> seed_slots;
  Output<TripletSeeds> triplet_seeds;
  TripletCuts cuts;
  Counter too_many_pairs{"too_many_pairs", "a point had more than 256 pairs on one side, and the rest were not tried"};

  /// One tile's.
  struct Lists {
    std::array<PointPair, max_pairs_per_side> inner_pairs;
    std::array<uint16_t, max_pairs_per_side> inner_points, outer_points;
    /// Of each outer pair's best triplet.
    std::array<uint32_t, max_pairs_per_side> ranks;
  };

  BLAU_DEVICE void run(auto& group) const {
    const auto points = space_points.of(group);
    const auto slots = seed_slots.claim(group, max_seeds_per_point * points.size());
    if (!slots) return;
    group.with_scratch([&](Scratch& scratch) { return scratch.take<Lists>(threads / 32); },
                       [&](const Span<Lists>& lists) {
                         group.for_each(Tiles<32>{}, points.size(), [&](auto& tile, uint32_t middle) {
                           seed_around(tile, points, middle, lists[tile.index()], slots);
                         });
                       });

    // An empty slot has one point three times.
    const auto is_filled = [&](uint32_t slot) { return slots[slot].inner != slots[slot].middle; };
    const auto seeds = triplet_seeds.claim(group, group.count(slots.size(), is_filled));
    if (!seeds) return;
    group.append(slots.size(), is_filled, [&](uint32_t slot, uint32_t row) { seeds.set(row, slots[slot]); });
  }

  BLAU_DEVICE uint32_t list_partners(auto& tile, const Rows<SpacePoint>& points, const SpacePoint& middle, Side side,
                                     std::array<uint16_t, max_pairs_per_side>& partners) const {
    const PhiWindow window = cuts.window(phi_index.of(tile), middle, side);
    const auto makes_pair = cuts.pair_test(middle, side);
    const uint32_t count = tile.append(
        window.size, [&](uint32_t step) { return makes_pair(points[window[step]]); },
        [&](uint32_t step, uint32_t slot) {
          if (slot < max_pairs_per_side) partners[slot] = window[step];
        });
    if (count > max_pairs_per_side) tile.once([&] { too_many_pairs.raise(tile); });
    return min(count, uint32_t{max_pairs_per_side});
  }

  BLAU_DEVICE void seed_around(auto& tile, const Rows<SpacePoint>& points, uint32_t row, Lists& lists,
                               const ClaimedRows<TripletSeed>& slots) const {
    const SpacePoint middle = points[row];
    const uint32_t inners =
        cuts.can_be_middle(middle) ? list_partners(tile, points, middle, Side::inner, lists.inner_points) : 0;
    const uint32_t outers = inners > 0 ? list_partners(tile, points, middle, Side::outer, lists.outer_points) : 0;
    const auto outer_pair = [&](uint32_t outer) { return cuts.make_pair(middle, points[lists.outer_points[outer]]); };
    tile.for_each(outers > 0 ? inners : 0, [&](uint32_t inner) {
      lists.inner_pairs[inner] = cuts.make_pair(middle, points[lists.inner_points[inner]]);
    });
    tile.for_each(outers, [&](uint32_t outer) {
      const PointPair pair = outer_pair(outer);
      const auto is_in_line = cuts.slope_test(pair);
      uint32_t best = TripletRank::none;
      for_each_passing(
          inners, [&](uint32_t inner) { return is_in_line(lists.inner_pairs[inner]); },
          [&](uint32_t inner) {
            best = min(best, TripletRank::of(cuts.judge(lists.inner_pairs[inner], middle.radius, pair), inner, outer));
          });
      lists.ranks[outer] = best;
    });

    tile.for_each(max_seeds_per_point, [&](uint32_t slot) { slots.set(max_seeds_per_point * row + slot, {}); });
    tile.for_each(outers, [&](uint32_t outer) {
      const uint32_t rank = lists.ranks[outer], inner = TripletRank::inner(rank);
      if (rank == TripletRank::none) return;
      uint32_t better = 0;
      for (uint32_t other = 0; other < outers; ++other) better += lists.ranks[other] < rank ? 1 : 0;
      if (better >= max_seeds_per_point) return;
      const Triplet triplet = cuts.judge(lists.inner_pairs[inner], middle.radius, outer_pair(outer));
      slots.set(max_seeds_per_point * row + better,
                TripletSeed::of(lists.inner_points[inner], row, lists.outer_points[outer], triplet));
    });
  }
};

}  // namespace blau::inline atlas
