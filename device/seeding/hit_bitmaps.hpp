#pragma once

#include "device/scifi/scifi_lookup.hpp"
#include "device/tracking/forward_model.hpp"
#include "stream/group.hpp"

namespace blau {

/// Tells without a loop whether there is a hit near some x0, for the six x layers or for the six stereo layers.
class HitBitmaps {
public:
  static constexpr float bits_per_mm = 2.5F / mm;
  static constexpr uint32_t words_per_zone = 512, zones = SciFiGeometry::layer_count;
  /// The bit of `around` that the place itself falls in.
  static constexpr uint32_t middle = 15;

  BLAU_DEVICE explicit HitBitmaps(Scratch& scratch) : words_(scratch.take<uint32_t>(zones * words_per_zone)) {}

  BLAU_DEVICE static float place_of(float x0) { return fma(x0, bits_per_mm, 16.F * words_per_zone); }

  /// Picks the bits of `around` that lie within about `reach`.
  BLAU_DEVICE static uint32_t mask(float reach) {
    const uint32_t bits = to_bin(fma(reach, bits_per_mm, 0.5F), middle + 1);
    return ((2U << 2 * bits) - 1) << (middle - bits);
  }

  BLAU_DEVICE void draw(auto& group, const Rows<SciFiHit>& hits, bool stereo) const {
    group.fill(words_, 0);
    const auto locate = [&](uint32_t index) {
      const SciFiHit hit = hits[index];
      const uint32_t bit = 32 * first_word(hit.zone()) + bit_of(place_of(hit.x0)) + middle;
      return ForwardModel::is_stereo(hit.zone() / 2) == stereo ? bit : ~0U;
    };
    group.for_each_loaded(hits.size(), locate, [&](uint32_t /*index*/, uint32_t bit) {
      if (bit != ~0U) atomic_or(words_[bit / 32], 1U << bit % 32);
    });
  }

  BLAU_DEVICE uint32_t around(uint32_t zone, float place) const {
    const uint32_t bit = bit_of(place), word = first_word(zone) + bit / 32;
    return bits_from(words_[word], bit);
  }

private:
  BLAU_DEVICE static uint32_t bit_of(float place) { return to_bin(place, 32 * (words_per_zone - 1)); }
  /// Each pair of layers has one of either kind.
  BLAU_DEVICE static uint32_t first_word(uint32_t zone) { return (zone / 4 * 2 + zone % 2) * words_per_zone; }

  Span<uint32_t> words_;
};

/// The lowest few of some ranks, in order.
template <uint32_t size>
struct BestRanks {
  static constexpr uint32_t none = ~0U;
  std::array<uint32_t, size> ranks;

  BLAU_DEVICE BestRanks() {
    BLAU_UNROLL
    for (uint32_t& rank : ranks) rank = none;
  }

  BLAU_DEVICE void offer(uint32_t other) {
    BLAU_UNROLL
    for (uint32_t& rank : ranks) {
      const uint32_t held = rank;
      rank = min(held, other);
      other = max(held, other);
    }
  }

  BLAU_DEVICE uint32_t count() const {
    uint32_t found = 0;
    BLAU_UNROLL
    for (const uint32_t rank : ranks) found += rank != none ? 1 : 0;
    return found;
  }
};

}  // namespace blau
