#pragma once

#include "rich.hpp"

namespace blau {

/// Some of an event's hits.
class RichHitSet {
public:
  BLAU_DEVICE RichHitSet with(uint32_t hit) const { return {bits_ | uint64_t{1} << hit}; }
  BLAU_DEVICE RichHitSet without(RichHitSet other) const { return {bits_ & ~other.bits_}; }
  BLAU_DEVICE RichHitSet without(uint32_t hit) const { return without(RichHitSet{}.with(hit)); }
  BLAU_DEVICE bool has(uint32_t hit) const { return (bits_ >> hit & 1) != 0; }
  BLAU_DEVICE uint32_t size() const { return count_ones(bits_) + count_ones(bits_ >> 32); }

  BLAU_DEVICE void for_each(auto&& visit) const {
    for (uint64_t left = bits_; left != 0; left &= left - 1) visit(lowest_of(left));
  }

  BLAU_DEVICE RichHitSet those(auto&& passes) const {
    RichHitSet passed;
    for_each([&](uint32_t hit) { passed = passes(hit) ? passed.with(hit) : passed; });
    return passed;
  }

  /// The index is below size().
  BLAU_DEVICE uint32_t operator[](uint32_t index) const {
    uint64_t left = bits_;
    for (; index > 0; --index) left &= left - 1;
    return lowest_of(left);
  }

  BLAU_DEVICE static RichHitSet first(uint32_t count) {
    return {count < 64 ? (uint64_t{1} << count) - 1 : ~uint64_t{0}};
  }

  RichHitSet() = default;

private:
  BLAU_DEVICE RichHitSet(uint64_t bits) : bits_(bits) {}

  BLAU_DEVICE static uint32_t lowest_of(uint64_t bits) {
    return static_cast<uint32_t>(bits) != 0 ? lowest_bit(bits) : 32 + lowest_bit(bits >> 32);
  }

  uint64_t bits_ = 0;
};

/// Any three lie on a ring.
inline constexpr uint32_t min_ring_hits = 4;

/// The algebraic fit: about the hits' centroid, least squares in the squared radius are linear.
BLAU_DEVICE RichRing fit_ring(const Rows<RichHit>& hits, RichHitSet set) {
  if (set.size() < min_ring_hits) return {};
  const auto count = static_cast<float>(set.size());
  float mean_x = 0, mean_y = 0;
  set.for_each([&](uint32_t hit) {
    mean_x += hits[hit].x;
    mean_y += hits[hit].y;
  });
  mean_x /= count;
  mean_y /= count;

  float xx = 0, xy = 0, yy = 0, x_square = 0, y_square = 0;
  set.for_each([&](uint32_t hit) {
    const float x = hits[hit].x - mean_x, y = hits[hit].y - mean_y, distance_squared = x * x + y * y;
    xx += x * x;
    xy += x * y;
    yy += y * y;
    x_square += x * distance_squared;
    y_square += y * distance_squared;
  });
  const float determinant = xx * yy - xy * xy;
  // Hits on a line leave nothing of it but rounding.
  if (!(determinant > 1e-5F * square(xx + yy))) return {};
  const float x = (x_square * yy - y_square * xy) / (2 * determinant);
  const float y = (y_square * xx - x_square * xy) / (2 * determinant);
  return {mean_x + x, mean_y + y, sqrt(x * x + y * y + (xx + yy) / count)};
}

BLAU_DEVICE float distance_from(const RichRing& ring, const RichHit& hit) {
  return abs(sqrt(square(hit.x - ring.x) + square(hit.y - ring.y)) - ring.radius);
}

/// Of the hits' distances from their own ring. It is infinite if they have none.
BLAU_DEVICE float sum_of_squares(const Rows<RichHit>& hits, RichHitSet set) {
  const RichRing ring = fit_ring(hits, set);
  if (ring.radius == 0) return infinity;
  float sum = 0;
  set.for_each([&](uint32_t hit) { sum += square(distance_from(ring, hits[hit])); });
  return sum;
}

/// For best_of: the item with the lowest value.
BLAU_DEVICE uint64_t key_of_lowest(float value, uint32_t item) { return uint64_t{ordered_bits(value)} << 32 | item; }

/// As the event's only one, unless its radius is 0.
BLAU_DEVICE void write_ring(auto& group, const Output<RichRings>& output, const RichRing& ring) {
  if (ring.radius == 0) return;
  const auto rings = output.claim(group, 1);
  if (rings) group.once([&] { rings.set(0, ring); });
}

/// What both ring finders do to be rid of hits that are not the ring's.
struct RingCleaning {
  Parameter<float> time_window{"time_window", 10, "ns", "within which the hits of an event lie", 0};
  /// A tube is 18 mm wide, which makes the resolution 4.7 mm.
  Parameter<float> max_residual{"max_residual", 15, "mm", "of a hit from its ring", 0};

  /// Those in the window that holds the most.
  BLAU_DEVICE RichHitSet hits_in_time(auto& group, const Rows<RichHit>& hits) const {
    const auto window_from = [&](uint32_t first) {
      const float start = hits[first].time;
      return RichHitSet::first(hits.size()).those([&](uint32_t hit) {
        return hits[hit].time >= start && hits[hit].time - start <= time_window;
      });
    };
    if (hits.size() == 0) return {};
    return window_from(static_cast<uint32_t>(group.best_of(
        hits.size(), [&](uint32_t hit) { return key_of_lowest(-static_cast<float>(window_from(hit).size()), hit); })));
  }

  /// A stray hit pulls the ring towards itself, so each is judged by how much better the others fit without it.
  BLAU_DEVICE RichRing fit_without_outliers(auto& group, const Rows<RichHit>& hits, RichHitSet set) const {
    while (set.size() > min_ring_hits) {
      const auto worst = static_cast<uint32_t>(group.best_of(set.size(), [&](uint32_t index) {
        return key_of_lowest(sum_of_squares(hits, set.without(set[index])), set[index]);
      }));
      if (!(sum_of_squares(hits, set) - sum_of_squares(hits, set.without(worst)) > square(*max_residual))) break;
      set = set.without(worst);
    }
    return fit_ring(hits, set);
  }
};

}  // namespace blau
