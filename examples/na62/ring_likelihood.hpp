#pragma once

// How likely an event's hits are, given some rings. Each ring lights a band, and the hits are a Poisson sample of all
// the light. So rings may share a hit, and a ring that has too many hits for its radius is likely to be two.

#include "ring_fit.hpp"

namespace blau {

/// Of a hit's distance from its ring. It comes from the tubes' width of 18 mm.
inline constexpr float rich_resolution = 4.7F;

/// Light is given as a share of that in the middle of an electron's band.
struct alignas(16) LitHit {
  float x, y;
  /// The light that is there without any ring.
  float noise;
};

struct alignas(16) FittedRing : RichRing {
  /// It has enough hits, far enough around it, to be reported.
  bool is_measured;
};

struct RingSet {
  FittedRing rings[max_rich_rings];
  uint32_t count;
  /// Relative to that of no ring at all.
  float log_likelihood;

  BLAU_DEVICE void add(const RichRing& ring) { rings[count++] = {ring, false}; }
  BLAU_DEVICE void remove(uint32_t index) { rings[index] = rings[--count]; }
};

/// In centre and radius together.
BLAU_DEVICE float squared_difference(const RichRing& one, const RichRing& other) {
  return square(one.x - other.x) + square(one.y - other.y) + square(one.radius - other.radius);
}

/// A ring's light, which falls smoothly to nothing at the edges.
struct RingBand {
  float x, y, radius_squared, scale, brightness;

  /// From -1 at the inner edge to 1 at the outer. Near the ring, the squared distance serves as well as its root.
  BLAU_DEVICE float place_of(const LitHit& hit) const {
    return scale * fma(hit.x - x, hit.x - x, fma(hit.y - y, hit.y - y, -radius_squared));
  }

  BLAU_DEVICE float light_at(const LitHit& hit) const {
    const float place = place_of(hit);
    return brightness * square(max(0.F, fma(-place, place, 1.F)));
  }
};

/// The sums of a weighted least-squares step, in which a hit's residual changes by u dx + v dy + dr.
struct RingSums {
  /// Keeps a ring with under three hits in its place.
  static constexpr float damping = 0.02F;

  float uu = damping, uv = 0, vv = damping, u = 0, v = 0, hits = 0;
  /// A hit counts here only as far as no other ring shares it.
  float own_hits = 0;
  float residual_u = 0, residual_v = 0, residual = 0;

  BLAU_DEVICE void add(float weight, float hit_u, float hit_v, float hit_residual) {
    const float weighted_u = weight * hit_u, weighted_v = weight * hit_v;
    uu = fma(weighted_u, hit_u, uu);
    uv = fma(weighted_u, hit_v, uv);
    vv = fma(weighted_v, hit_v, vv);
    u += weighted_u;
    v += weighted_v;
    hits += weight;
    own_hits = fma(weight, weight, own_hits);
    residual_u = fma(weighted_u, hit_residual, residual_u);
    residual_v = fma(weighted_v, hit_residual, residual_v);
    residual = fma(weight, hit_residual, residual);
  }
};

struct RingModel {
  Parameter<float> min_radius{"min_radius", 80, "mm", "of a ring", 20, 1000};
  Parameter<float> max_radius{"max_radius", 190.7F, "mm", "of a ring, which is an electron's", 20, 1000};
  Parameter<float> radius_spread{"radius_spread", 28, "mm", "by which radii usually fall short of that", 1, 1000};
  Parameter<float> electron_hits{"electron_hits", 12.5F, "", "the mean number of tubes that an electron fires", 0, 64};
  Parameter<float> ring_cost{"ring_cost", 5.5F, "", "what a ring must add to the log likelihood", 0, 1000};
  Parameter<float> max_error{"max_error", 11, "mm", "of the centre of a ring that is reported", 0};

  /// The number of hits goes with the square of the radius, so the brightness goes with the radius.
  BLAU_DEVICE RingBand band_of(const RichRing& ring, float half_width) const {
    return {ring.x, ring.y, square(ring.radius), fast_reciprocal(2 * ring.radius * half_width), size_of(ring)};
  }

  /// What a ring takes from the log likelihood, whatever hits it explains.
  BLAU_DEVICE float cost_of(const RichRing& ring) const {
    const float shortfall = max_radius - ring.radius;
    // All electrons have the one radius, which makes it more likely than those next to it.
    constexpr float electron_bonus = 1.5F;
    const float as_electron = electron_bonus * max(0.F, 1 - square(shortfall * (1 / rich_resolution)));
    return ring_cost + expected_hits(ring) + square(shortfall * fast_reciprocal(radius_spread)) / 2 - as_electron;
  }

  /// One step of Gauss and Newton, from the sums of the hits and from what is known of radii.
  BLAU_DEVICE FittedRing moved(const RichRing& ring, const RingSums& sums) const {
    // Each ring moves as if its shares of the hits stayed the same, and so falls short.
    constexpr float overshoot = 1.4F;
    constexpr float variance = rich_resolution * rich_resolution;
    const float spread_weight = variance * fast_reciprocal(square(*radius_spread));
    const float pull = spread_weight * (max_radius - ring.radius) +
                       variance * (sums.hits - 2 * expected_hits(ring)) * fast_reciprocal(ring.radius);

    const float inverse = 1 / (sums.uu * sums.vv - square(sums.uv));
    const auto solve_x = [&](float u, float v) { return (sums.vv * u - sums.uv * v) * inverse; };
    const auto solve_y = [&](float u, float v) { return (sums.uu * v - sums.uv * u) * inverse; };
    // The centre gives way by so much for each mm of radius.
    const float x_slope = solve_x(sums.u, sums.v), y_slope = solve_y(sums.u, sums.v);
    const float radius_weight = sums.hits + spread_weight - x_slope * sums.u - y_slope * sums.v;
    const float growth = (sums.residual + pull - x_slope * sums.residual_u - y_slope * sums.residual_v) / radius_weight;
    const float radius = clamp(ring.radius + overshoot * growth, *min_radius, *max_radius);

    const float centre_variance =
        variance * ((sums.uu + sums.vv) * inverse + (square(x_slope) + square(y_slope)) / radius_weight);
    // Two stray hits can nearly always borrow some from another ring. Noise takes a little of even a ring's own.
    constexpr float nearly_three = 2.9F;
    const bool has_enough_hits = sums.hits > min_ring_hits || sums.own_hits > nearly_three;
    return {{ring.x + overshoot * solve_x(sums.residual_u, sums.residual_v) - x_slope * (radius - ring.radius),
             ring.y + overshoot * solve_y(sums.residual_u, sums.residual_v) - y_slope * (radius - ring.radius), radius},
            has_enough_hits && centre_variance < square(*max_error)};
  }

  BLAU_DEVICE float size_of(const RichRing& ring) const { return ring.radius * fast_reciprocal(max_radius); }
  BLAU_DEVICE float expected_hits(const RichRing& ring) const { return electron_hits * square(size_of(ring)); }
};

}  // namespace blau
