#pragma once

// One VELO track's view of the UT: where to look, and how likely a set of hits is to be its own. The terms are those of
// ut_tracking_tables.hpp. A cost is minus the logarithm of how much likelier some hits are to be the track's than to be
// there by chance.

#include "device/event/tracks.hpp"
#include "device/network/rough_log.hpp"
#include "device/tracking/ut_tracking_tables.hpp"
#include "device/ut/ut_hits.hpp"
#include "stream/atomic.hpp"

namespace blau {

/// A VELO track in the middle of the UT, and what its direction says about it.
struct alignas(16) UtTarget {
  float x, y, tx, ty;

  /// That of the softest particle that is looked for, and that of a typical one.
  float max_q_over_p, typical_q_over_p;
  /// The logarithm of the hits for each mm across the strips, there.
  float log_density;
  uint16_t direction, velo_track;
};

/// A hit as seen from a target.
struct UtResidual {
  float across;
  /// From the middle of the UT.
  float z;
  /// How far the track's y lies beyond the strip's ends. Negative within them.
  float beyond;
};

/// A target in one layer.
class UtCrossing {
public:
  BLAU_DEVICE UtCrossing(const UtTarget& target, const UtTrackingTables& tables, const UtLayer& layer)
      : layer_(layer),
        middle_z_(tables.middle_z),
        stagger_(tables.stagger),
        x0_(fma(-layer.dxdy, target.y, target.x)),
        x0_slope_(fma(-layer.dxdy, target.ty, target.tx)),
        y_(fma(target.ty, layer.z, target.y)) {}

  BLAU_DEVICE float z() const { return layer_.z; }

  BLAU_DEVICE UtResidual residual(const UtHit& hit) const {
    const float z = hit.z - middle_z_;
    return {hit.x0 - fma(x0_slope_, z, x0_), z, abs(hit.y_middle - y_) - hit.half_height};
  }

  /// Around a residual, with room for sensors that stand before or behind the layer's mean z.
  BLAU_DEVICE UtWindow window(const Rows<uint16_t>& index, float residual, float half_width, float y_reach) const {
    const float x0 = fma(x0_slope_, layer_.z, x0_) + residual;
    const float with_stagger = fma(abs(x0_slope_), stagger_, half_width);
    return {index, layer_.number, x0, with_stagger, y_, y_reach + layer_.overhang};
  }

private:
  UtLayer layer_;
  float middle_z_, stagger_, x0_, x0_slope_, y_;
};

/// Residuals along a straight line.
struct UtLine {
  float offset, slope;

  BLAU_DEVICE static UtLine through(const UtResidual& first, const UtResidual& second) {
    const float slope = (second.across - first.across) * fast_reciprocal(second.z - first.z);
    return {fma(-slope, first.z, first.across), slope};
  }

  BLAU_DEVICE float at(float z) const { return fma(slope, z, offset); }
  BLAU_DEVICE float q_over_p(const UtDeflection& deflection) const {
    return fma(deflection.offset_weight, offset, deflection.slope_weight * slope);
  }
};

/// Minus the logarithm of the probability density of a deviation, in 1/mm. Scattering has long tails, so this is
/// Student's distribution and not Gauss's.
class DeviationCost {
public:
  BLAU_DEVICE DeviationCost(float variance, float extra_cost)
      : scale_(fast_reciprocal(degrees * variance)), least_(fma(0.5F, rough_log(variance), extra_cost + norm)) {}

  BLAU_DEVICE float operator()(float deviation) const {
    return fma(0.5F * (degrees + 1), rough_log(fma(square(deviation), scale_, 1)), least_);
  }

private:
  static constexpr float degrees = 6, norm = 0.96F;
  float scale_, least_;
};

/// A hit and the size of its miss in one word, which sorts by the miss.
class UtMiss {
public:
  /// No hit, and a miss of a kilometre.
  BLAU_DEVICE UtMiss() : UtMiss(1e6F * mm, no_hit) {}
  BLAU_DEVICE UtMiss(float miss, uint32_t hit) : bits_((bit_cast<uint32_t>(miss) << 1 & 0xFFFF0000) | hit) {}

  BLAU_DEVICE uint32_t hit() const { return bits_ & 0xFFFF; }
  /// To 0.4%.
  BLAU_DEVICE float size() const { return bit_cast<float>(bits_ >> 1); }
  BLAU_DEVICE bool operator<(UtMiss other) const { return bits_ < other.bits_; }
  BLAU_DEVICE bool operator>(UtMiss other) const { return other < *this; }

private:
  uint32_t bits_;
};

/// A cost followed by hits, so that the least of these numbers is the best candidate. Four hits do not fit in one, so
/// there are two. The pair decides the other hits, and so both minima are the same candidate's.
struct alignas(16) UtCandidate {
  static constexpr float least_cost = -64, steps_per_cost = 256;
  std::array<uint64_t, 2> keys;

  /// No hits, at the highest cost.
  BLAU_DEVICE static UtCandidate none() { return {{~uint64_t{0}, ~uint64_t{0}}}; }

  /// The hits are in the order of the pairing's layers.
  BLAU_DEVICE static UtCandidate of(float cost, uint32_t pairing, const std::array<uint32_t, 4>& hits) {
    const uint32_t rank = 2 * to_bin((cost - least_cost) * steps_per_cost, 0x7FFF) + pairing;
    const uint64_t head = uint64_t{rank << 16 | hits[0]} << 32;
    return {{head | (hits[1] << 16 | hits[2]), head | (hits[1] << 16 | hits[3])}};
  }

  BLAU_DEVICE void improve_atomically(const UtCandidate& other) {
    atomic_min(keys[0], other.keys[0]);
    atomic_min(keys[1], other.keys[1]);
  }

  BLAU_DEVICE uint32_t rank() const { return keys[0] >> 48; }
  BLAU_DEVICE float cost() const { return static_cast<float>(rank() >> 1) / steps_per_cost + least_cost; }

  /// By layer.
  BLAU_DEVICE std::array<uint16_t, 4> hits() const {
    const auto first = static_cast<uint16_t>(keys[0] >> 32), second = static_cast<uint16_t>(keys[0] >> 16);
    const auto third = static_cast<uint16_t>(keys[0]), fourth = static_cast<uint16_t>(keys[1]);
    if (rank() % 2 == UtTrackingTables::outer_pairing) return {first, third, fourth, second};
    return {third, first, second, fourth};
  }
};

}  // namespace blau
