#pragma once

// One search for an event's rings, by one tile. As in Almagest, three hits start a ring, and each other hit is tried as
// the fourth point on it. Ptolemy's theorem says only whether it lies there. The likelihood needs to know how near it
// is, so its distance from the ring is taken instead.

#include "ring_likelihood.hpp"

namespace blau {

/// A thread for each ring.
inline constexpr uint32_t ring_search_threads = max_rich_rings;

struct RingSearchMemory {
  /// One over all the light at each hit. The spare room puts the tiles of a warp in different banks of memory.
  float inverse_light[max_rich_hits + ring_search_threads];
  /// The hits that no ring explains well.
  uint8_t free[max_rich_hits];
};

struct RingSearchSettings {
  Parameter<uint32_t> trials{"trials", 16, "", "sets of three hits that a search tries for each new ring", 1, 4096};
  Parameter<float> band{"band", 12.5F, "mm", "from a ring to the edge of its light", 1, 100};
  Parameter<float> road{"road", 16, "mm", "the same for a ring that is still being found or fitted", 1, 100};
};

/// It has the radius 0 if they lie on a line.
BLAU_DEVICE RichRing ring_through(const LitHit& first, const LitHit& second, const LitHit& third) {
  const float x2 = second.x - first.x, y2 = second.y - first.y, x3 = third.x - first.x, y3 = third.y - first.y;
  const float twice_area = x2 * y3 - y2 * x3;
  const float scale = abs(twice_area) < 1 ? 0 : fast_reciprocal(2 * twice_area);
  const float square2 = x2 * x2 + y2 * y2, square3 = x3 * x3 + y3 * y3;
  const float x = (y3 * square2 - y2 * square3) * scale, y = (x2 * square3 - x3 * square2) * scale;
  return {first.x + x, first.y + y, sqrt(x * x + y * y)};
}

/// It changes the set, which is in memory that the tile shares.
template <class Tile>
class RingSearch {
public:
  BLAU_DEVICE RingSearch(Tile& tile, const RingModel& model, const RingSearchSettings& settings,
                         Span<const LitHit> hits, RingSearchMemory& memory, RingSet& set)
      : tile_(tile), model_(model), settings_(settings), hits_(hits), memory_(memory), set_(set) {}

  /// Adds the best of the trials that is unlike the avoided ring. Each `attempt` has other trials.
  BLAU_DEVICE void add_ring(uint32_t attempt, const RichRing& avoided) {
    if (set_.count == max_rich_rings) return;
    const uint32_t free_count = list_free_hits(), first = attempt * settings_.trials;
    const uint64_t best = tile_.best_of(settings_.trials, [&](uint32_t trial) {
      const RichRing ring = ring_of_trial(first + trial, free_count);
      const bool is_wanted = is_possible(ring) && squared_difference(ring, avoided) > square(*settings_.road);
      return is_wanted ? key_of_lowest(-rough_gain_of(ring, free_count), trial) : ~uint64_t{0};
    });
    if (best == ~uint64_t{0}) return;
    tile_.once([&] { set_.add(ring_of_trial(first + static_cast<uint32_t>(best), free_count)); });
  }

  /// Moves all the rings towards their shares of the hits. It may then remove the worst, if that does not pay its cost.
  BLAU_DEVICE void fit(bool may_remove) {
    const Bands bands = bands_of(settings_.road);
    tile_.for_each(hits_.size(), [&](uint32_t hit) {
      memory_.inverse_light[hit] = fast_reciprocal(hits_[hit].noise + bands.light_at(hits_[hit]));
    });
    const uint64_t worst =
        tile_.best_of(set_.count, [&](uint32_t index) { return key_of_lowest(fit_one(set_.rings[index]), index); });
    if (may_remove && worst < key_of_lowest(0, 0)) tile_.once([&] { set_.remove(static_cast<uint32_t>(worst)); });
  }

  /// Gives the set its likelihood.
  BLAU_DEVICE void judge() {
    const Bands bands = bands_of(settings_.band);
    const float of_hits = tile_.sum(hits_.size(), [&](uint32_t hit) {
      return log(fma(bands.light_at(hits_[hit]), fast_reciprocal(hits_[hit].noise), 1.F));
    });
    const float costs = tile_.sum(set_.count, [&](uint32_t index) { return model_.cost_of(set_.rings[index]); });
    tile_.once([&] { set_.log_likelihood = of_hits - costs; });
  }

private:
  struct FreeHit {
    uint32_t hit;
    float light;
  };

  struct Bands {
    RingBand of_ring[max_rich_rings];

    BLAU_DEVICE float light_at(const LitHit& hit) const {
      float light = 0;
      BLAU_UNROLL
      for (const RingBand& band : of_ring) light += band.light_at(hit);
      return light;
    }
  };

  /// The spare ones are dark.
  BLAU_DEVICE Bands bands_of(float half_width) const {
    Bands bands{};
    BLAU_UNROLL
    for (uint32_t index = 0; index < max_rich_rings; ++index) {
      if (index < set_.count) bands.of_ring[index] = model_.band_of(set_.rings[index], half_width);
    }
    return bands;
  }

  /// Returns their number.
  BLAU_DEVICE uint32_t list_free_hits() {
    constexpr float max_free_light = 0.4F;
    // A trial is too rough to be trusted with all that a hit in the dark is worth.
    constexpr float least_light = 0.004F;
    const Bands bands = bands_of(settings_.band);
    return tile_.append_made(
        Type<FreeHit>{}, hits_.size(),
        [&](uint32_t hit, FreeHit& free) {
          free = {hit, bands.light_at(hits_[hit])};
          return free.light < max_free_light;
        },
        [&](uint32_t slot, const FreeHit& free) {
          memory_.free[slot] = static_cast<uint8_t>(free.hit);
          memory_.inverse_light[free.hit] = fast_reciprocal(hits_[free.hit].noise + free.light + least_light);
        });
  }

  /// From free hits, as far as there are any. A faint ring may have only two, so some trials take any hit as the third.
  BLAU_DEVICE RichRing ring_of_trial(uint32_t trial, uint32_t free_count) const {
    const auto pick = [&](uint32_t step, bool is_free) {
      const uint32_t index = ((trial + 1) * step >> 16) * (is_free ? free_count : hits_.size()) >> 16;
      return hits_[is_free ? memory_.free[index] : index];
    };
    // Multiples of these three fractions spread evenly over all sets of three.
    return ring_through(pick(0xD1B54A33, free_count > 0), pick(0xABC98389, free_count > 1),
                        pick(0x8CB92BA7, free_count > 2 && trial % 4 != 0));
  }

  BLAU_DEVICE bool is_possible(const RichRing& ring) const {
    return ring.radius >= model_.min_radius && ring.radius <= model_.max_radius + settings_.road;
  }

  /// What a new ring would add to the log likelihood, through the free hits.
  BLAU_DEVICE float rough_gain_of(const RichRing& ring, uint32_t free_count) const {
    // The bits of a float rise by 2^23 when it doubles, and evenly in between, so they serve as a logarithm.
    constexpr uint32_t spare_bits = 8;
    constexpr float log_per_unit = 0.69314718F / (1 << (23 - spare_bits));
    const RingBand band = model_.band_of(ring, settings_.road);
    uint32_t units = 0;
    for (uint32_t slot = 0; slot < free_count; ++slot) {
      const uint32_t hit = memory_.free[slot];
      const float ratio = fma(band.light_at(hits_[hit]), memory_.inverse_light[hit], 1.F);
      units += (bit_cast<uint32_t>(ratio) - bit_cast<uint32_t>(1.F)) >> spare_bits;
    }
    return static_cast<float>(units) * log_per_unit - model_.cost_of(ring);
  }

  /// Returns what the ring added to the log likelihood before it moved.
  BLAU_DEVICE float fit_one(FittedRing& ring) const {
    const RingBand band = model_.band_of(ring, settings_.road);
    const float inverse_radius = fast_reciprocal(ring.radius), road = settings_.road;
    RingSums sums;
    float without_it = 1;
    for (uint32_t index = 0; index < hits_.size(); ++index) {
      const LitHit hit = hits_[index];
      const float share = band.light_at(hit) * memory_.inverse_light[index];
      sums.add(share, (hit.x - band.x) * inverse_radius, (hit.y - band.y) * inverse_radius, band.place_of(hit) * road);
      without_it = fma(-share, without_it, without_it);
    }
    const float gain = -log(without_it) - model_.cost_of(ring);
    ring = model_.moved(ring, sums);
    return gain;
  }

  Tile& tile_;
  const RingModel& model_;
  const RingSearchSettings& settings_;
  Span<const LitHit> hits_;
  RingSearchMemory& memory_;
  RingSet& set_;
};

}  // namespace blau
