#pragma once

// Almagest. By Ptolemy's theorem, four points lie on a circle if the product of their diagonals is the sum of the
// products of their opposite sides. So three hits start a ring, and each other hit is tried as the fourth point.
//
// Where rings overlap, a false one can pass through more hits than any true one. So the rings are judged together, by
// how near each hit is to its nearest, and each is looked for again among what the others leave.

#include "ring_fit.hpp"

namespace blau {

struct RingSet {
  RichRing rings[max_rich_rings];
  uint32_t count;

  BLAU_DEVICE RingSet with(const RichRing& ring) const {
    RingSet more = *this;
    if (ring.radius > 0) more.rings[more.count++] = ring;
    return more;
  }

  BLAU_DEVICE RingSet without(uint32_t left_out) const {
    RingSet rest{};
    for (uint32_t index = 0; index < count; ++index) rest = index == left_out ? rest : rest.with(rings[index]);
    return rest;
  }

  /// To the nearest, but no more than the limit.
  BLAU_DEVICE float distance_of(const RichHit& hit, float limit) const {
    for (uint32_t index = 0; index < count; ++index) limit = min(limit, distance_from(rings[index], hit));
    return limit;
  }

  BLAU_DEVICE bool has_one_like(const RichRing& ring, float within) const {
    for (uint32_t index = 0; index < count; ++index) {
      const RichRing& own = rings[index];
      if (square(own.x - ring.x) + square(own.y - ring.y) + square(own.radius - ring.radius) < square(within))
        return true;
    }
    return false;
  }
};

struct FindRings : Algorithm {
  static constexpr const char* name = "find_rings";
  static constexpr const char* purpose = "Finds several rings without tracks";

  Input<RichHits> rich_hits;
  Output<RichRings> rich_rings;
  RingCleaning cleaning;
  Parameter<uint32_t> trials{"trials", 128, "", "sets of three hits that are tried for each ring", 1, 4096};
  Parameter<uint32_t> starts{"starts", 3, "", "searches, each from another first ring", 1, max_rich_rings};
  Parameter<float> min_separation{"min_separation", 50, "mm", "of the three hits", 0};
  Parameter<float> max_ptolemy{"max_ptolemy", 300, "mm2", "by which a fourth hit may miss the theorem", 0};
  Parameter<float> min_radius{"min_radius", 80, "mm", "of a ring", 0};
  /// An electron's is 190.7 mm, and none can be larger.
  Parameter<float> max_radius{"max_radius", 197, "mm", "of a ring", 0};
  Parameter<float> road{"road", 15, "mm", "within which a hit counts towards a ring", 0};
  Parameter<float> ring_cost{"ring_cost", 3, "", "what a ring must explain, in hits that lie right on it", 0};

  struct Event {
    Rows<RichHit> hits;
    RichHitSet in_time;
  };

  BLAU_DEVICE void run(auto& group) const {
    const auto hits = rich_hits.of(group);
    const Event event{hits, cleaning.hits_in_time(group, hits)};
    RingSet best{}, firsts{};
    for (uint32_t start = 0; start < starts; ++start) {
      const RichRing first = best_ring(group, event, {}, firsts);
      if (first.radius == 0) break;
      firsts = firsts.with(first);
      const RingSet found = search_from(group, event, first);
      if (cost_of(event, found) < cost_of(event, best)) best = found;
    }
    const RingSet fitted = fit_all(group, event, best);
    const auto rings = rich_rings.claim(group, fitted.count);
    if (rings) group.for_each(fitted.count, [&](uint32_t row) { rings.set(row, fitted.rings[row]); });
  }

  BLAU_DEVICE RingSet search_from(auto& group, const Event& event, const RichRing& first) const {
    RingSet found = RingSet{}.with(first);
    const auto take_if_better = [&](const RingSet& other) {
      const bool is_better = cost_of(event, other) < cost_of(event, found);
      if (is_better) found = other;
      return is_better;
    };
    for (uint32_t sweep = 0; sweep < 2; ++sweep) {
      while (found.count < max_rich_rings && take_if_better(found.with(best_ring(group, event, found, {})))) continue;
      for (uint32_t index = found.count; found.count > 1 && index-- > 0;) {
        const RingSet others = found.without(index);
        take_if_better(others);
        take_if_better(others.with(best_ring(group, event, others, {})));
      }
    }
    return found;
  }

  /// Lower is better.
  BLAU_DEVICE float cost_of(const Event& event, const RingSet& rings) const {
    float cost = ring_cost * square(*road) * static_cast<float>(rings.count);
    event.in_time.for_each([&](uint32_t hit) { cost += square(rings.distance_of(event.hits[hit], road)); });
    return cost;
  }

  /// The one that adds most to the others, and is like none that is avoided.
  BLAU_DEVICE RichRing best_ring(auto& group, const Event& event, const RingSet& others, const RingSet& avoided) const {
    auto& left = group.fixed_scratch(Type<float[max_rich_hits]>{});
    group.for_each(event.hits.size(), [&](uint32_t hit) { left[hit] = others.distance_of(event.hits[hit], road); });
    const RichHitSet free = event.in_time.those([&](uint32_t hit) { return left[hit] > road / 2; });
    if (free.size() < 3) return {};
    const auto ring_of = [&](uint32_t trial) {
      const RichRing ring = refined(event, left, ring_of_trial(event.hits, free, trial));
      const bool is_possible = ring.radius >= min_radius && ring.radius <= max_radius;
      return is_possible && !avoided.has_one_like(ring, road) ? ring : RichRing{};
    };
    return ring_of(static_cast<uint32_t>(group.best_of(
        trials, [&](uint32_t trial) { return key_of_lowest(-gain_of(event, left, ring_of(trial)), trial); })));
  }

  BLAU_DEVICE RichRing ring_of_trial(const Rows<RichHit>& hits, RichHitSet free, uint32_t trial) const {
    // Multiples of these three fractions spread evenly over all sets of three.
    const auto pick = [&](uint32_t step) { return hits[free[((trial + 1) * step >> 16) * free.size() >> 16]]; };
    const RichHit a = pick(0xD1B54A33), b = pick(0xABC98389), c = pick(0x8CB92BA7);
    const float ab = distance(a, b), bc = distance(b, c), ca = distance(c, a);
    if (min(ab, min(bc, ca)) < min_separation) return {};
    return fit_ring(hits, free.those([&](uint32_t hit) {
      const RichHit d = hits[hit];
      const float first = ab * distance(c, d), second = bc * distance(a, d), third = ca * distance(b, d);
      // The largest product is the diagonals'.
      return first + second + third - 2 * max(first, max(second, third)) <= max_ptolemy;
    }));
  }

  // For each hit, `left` has its distance from the other rings.

  BLAU_DEVICE static RichRing refined(const Event& event, const float* left, RichRing ring) {
    for (uint32_t round = 0; round < 2 && ring.radius > 0; ++round) {
      ring =
          fit_ring(event.hits,
                   event.in_time.those([&](uint32_t hit) { return distance_from(ring, event.hits[hit]) < left[hit]; }));
    }
    return ring;
  }

  BLAU_DEVICE static float gain_of(const Event& event, const float* left, const RichRing& ring) {
    if (ring.radius == 0) return -1;
    float gain = 0;
    event.in_time.for_each(
        [&](uint32_t hit) { gain += max(0.F, square(left[hit]) - square(distance_from(ring, event.hits[hit]))); });
    return gain;
  }

  /// Each with the hits to which it is the nearest.
  BLAU_DEVICE RingSet fit_all(auto& group, const Event& event, const RingSet& found) const {
    RingSet fitted{};
    for (uint32_t index = 0; index < found.count; ++index) {
      const RingSet others = found.without(index);
      const RichHitSet own = event.in_time.those([&](uint32_t hit) {
        return distance_from(found.rings[index], event.hits[hit]) < others.distance_of(event.hits[hit], road);
      });
      fitted = fitted.with(cleaning.fit_without_outliers(group, event.hits, own));
    }
    return fitted;
  }

  BLAU_DEVICE static float distance(const RichHit& from, const RichHit& to) {
    return sqrt(square(from.x - to.x) + square(from.y - to.y));
  }
};

}  // namespace blau
