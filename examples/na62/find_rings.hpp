#pragma once

// Where rings overlap, a false one can pass through more hits than any true one. So whole sets of rings are judged, by
// their likelihood. Several searches run side by side. In each round, each takes rings out of its best set and looks
// for others. The answer is the best set of all, averaged with those that are nearly as likely.

#include "ring_search.hpp"

namespace blau {

struct FindRings : Algorithm {
  static constexpr const char* name = "find_rings";
  static constexpr const char* purpose = "Finds several rings without tracks";
  static constexpr uint32_t searches = 8, rounds_per_ring = 2, max_rounds = 7, fit_steps = 2;
  static constexpr uint32_t threads = searches * ring_search_threads;

  Input<RichHits> rich_hits;
  Output<RichRings> rich_rings;
  RingCleaning cleaning;
  RingModel model;
  RingSearchSettings settings;
  Parameter<float> noise{"noise", 3e-4F, "", "the density of stray hits, over that on an electron's ring", 1e-5F, 1};
  Parameter<float> min_support{"min_support", 0.35F, "", "the share of the likely sets that must have a ring", 0, 1};

  struct Memory {
    LitHit hits[max_rich_hits];
    RingSearchMemory of_search[searches];
    /// Round by round, one from each search.
    RingSet tried[max_rounds * searches];
    FittedRing averages[max_rich_rings];
    RingSet found;
  };

  BLAU_DEVICE void run(auto& group) const {
    const auto hits = rich_hits.of(group);
    const RichHitSet in_time = cleaning.hits_in_time(group, hits);
    if (in_time.size() < min_ring_hits) return;
    Memory& memory = group.fixed_scratch(Type<Memory>{});
    weigh_times(group, hits, in_time, memory.hits);

    uint32_t rounds = 0, best = 0;
    do {
      group.for_each(Tiles<ring_search_threads>{}, searches, [&](auto& tile, uint32_t search) {
        try_another_set(tile, memory, in_time.size(), rounds, search);
      });
      best = most_likely(group, memory.tried, ++rounds * searches, 1);
    } while (rounds < max_rounds && rounds <= rounds_per_ring * memory.tried[best].count);
    choose_rings(group, memory, rounds * searches, memory.tried[best]);

    if (memory.found.count == 1) return report_lone_ring(group, hits, in_time, memory.found.rings[0]);
    const auto rings = rich_rings.claim(group, memory.found.count);
    if (rings) group.for_each(rings.size(), [&](uint32_t row) { rings.set(row, memory.found.rings[row]); });
  }

  /// A hit that is far from the others in time is more likely to be noise. Their own spread says what is far, since the
  /// tubes' times may not have been calibrated.
  BLAU_DEVICE void weigh_times(auto& group, const Rows<RichHit>& hits, RichHitSet in_time, LitHit* lit) const {
    constexpr float resolution_ns = 0.1F;
    const auto spread_about = [&](float time) {
      float sum = 0;
      in_time.for_each([&](uint32_t hit) { sum += abs(hits[hit].time - time); });
      return sum / static_cast<float>(in_time.size());
    };
    const uint64_t median =
        group.best_of(hits.size(), [&](uint32_t hit) { return key_of_lowest(spread_about(hits[hit].time), hit); });
    const float middle = hits[static_cast<uint32_t>(median)].time, width = resolution_ns + spread_about(middle);
    group.append(
        hits.size(), [&](uint32_t hit) { return in_time.has(hit); },
        [&](uint32_t hit, uint32_t slot) {
          lit[slot] = {hits[hit].x, hits[hit].y, noise * (1 + square((hits[hit].time - middle) / width))};
        });
  }

  /// The first round starts from nothing. The others replace one ring and two by turns, or add to them.
  BLAU_DEVICE void try_another_set(auto& tile, Memory& memory, uint32_t hits, uint32_t round, uint32_t search) const {
    const uint32_t place = round * searches + search, new_rings = round == 0 ? 3 : 2 - round % 2;
    const RingSet* own = memory.tried + search;
    const uint32_t best = most_likely(tile, own, round, searches);
    RingSet& set = memory.tried[place];
    tile.once([&] { set = round == 0 ? RingSet{} : own[best]; });

    // Neighbouring searches take out different rings, and none where the set has a vacancy.
    const uint32_t first = (search + round) % max_rich_rings, second = first + search / max_rich_rings;
    const RichRing removed = first < set.count ? set.rings[first] : RichRing{};
    tile.once([&] {
      if (first < set.count) set.remove(first);
      if (new_rings == 2 && set.count > 0) set.remove(second % set.count);
    });

    RingSearch finder(tile, model, settings, {memory.hits, hits}, memory.of_search[search], set);
    BLAU_NO_UNROLL
    for (uint32_t ring = 0; ring < new_rings; ++ring) finder.add_ring(place * max_rich_rings + ring, removed);
    BLAU_NO_UNROLL
    for (uint32_t step = 0; step < fit_steps; ++step) finder.fit(/*may_remove=*/step == 0);
    finder.judge();
  }

  /// Its index, among so many sets that lie `stride` apart.
  BLAU_DEVICE static uint32_t most_likely(auto& group, const RingSet* sets, uint32_t count, uint32_t stride) {
    return static_cast<uint32_t>(group.best_of(count, [&](uint32_t item) {
      const uint32_t index = item * stride;
      return key_of_lowest(-sets[index].log_likelihood, index);
    }));
  }

  /// Fills `memory.found` from the best set.
  BLAU_DEVICE void choose_rings(auto& group, Memory& memory, uint32_t sets, const RingSet& best) const {
    group.for_each(Tiles<threads / max_rich_rings>{}, best.count, [&](auto& tile, uint32_t index) {
      const FittedRing average = average_of(tile, {memory.tried, sets}, best.log_likelihood, best.rings[index]);
      tile.once([&] { memory.averages[index] = average; });
    });
    group.once([&] {
      RingSet& found = memory.found = {};
      for (uint32_t index = 0; index < best.count; ++index) {
        const FittedRing& ring = memory.averages[index];
        // A ring that is brighter than the model expects is found twice.
        const bool is_new = !nearest_in(found, ring, rich_resolution / 2);
        if (is_new && ring.is_measured) found.add(ring);
      }
    });
  }

  struct Votes {
    float all, in_favour, x, y, radius;

    BLAU_DEVICE Votes operator+(const Votes& other) const {
      return {all + other.all, in_favour + other.in_favour, x + other.x, y + other.y, radius + other.radius};
    }
  };

  /// Of the ring and its like in the other sets. It is not measured if too many of them do without it.
  BLAU_DEVICE FittedRing average_of(auto& tile, Span<const RingSet> sets, float highest, const FittedRing& ring) const {
    // The fits have not converged, so a difference in their likelihood means less than it would.
    constexpr float temperature = 1.5F;
    constexpr float alike_within_mm = 30;
    const Votes votes = tile.sum(sets.size(), [&](uint32_t index) {
      const float weight = exp((sets[index].log_likelihood - highest) * (1 / temperature));
      const RichRing* like = nearest_in(sets[index], ring, alike_within_mm);
      return like ? Votes{weight, weight, weight * like->x, weight * like->y, weight * like->radius}
                  : Votes{weight, 0, 0, 0, 0};
    });
    return {{votes.x / votes.in_favour, votes.y / votes.in_favour, votes.radius / votes.in_favour},
            ring.is_measured && votes.in_favour >= min_support * votes.all};
  }

  /// Null if none is within so many mm.
  BLAU_DEVICE static const RichRing* nearest_in(const RingSet& set, const RichRing& ring, float within) {
    const RichRing* nearest = nullptr;
    float least = square(within);
    for (uint32_t index = 0; index < set.count; ++index) {
      const float difference = squared_difference(set.rings[index], ring);
      if (difference < least) nearest = &set.rings[index];
      least = min(least, difference);
    }
    return nearest;
  }

  /// It shares no hits, so it gets the plain fit, which assumes nothing of its radius.
  BLAU_DEVICE void report_lone_ring(auto& group, const Rows<RichHit>& hits, RichHitSet in_time,
                                    const RichRing& found) const {
    const RichHitSet own = in_time.those([&](uint32_t hit) { return distance_from(found, hits[hit]) < settings.road; });
    write_ring(group, rich_rings, cleaning.fit_without_outliers(group, hits, own));
  }
};

}  // namespace blau
