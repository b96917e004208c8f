#pragma once

#include "ecal_pulse.hpp"

namespace blau::cms {

enum HitFlag : uint32_t { saturated = 1, poor_fit = 2, unsettled = 4, untimed = 8 };

struct Hit {
  float amplitude = 0;
  float energy_gev = 0;
  /// How much later than the template. Zero if it is untimed.
  float time_ns = 0;
  uint32_t flags = 0;

  bool operator==(const Hit&) const = default;
};

struct EcalHits : Table<Hit> {
  static constexpr TableInfo info{
      .name = "cms_ecal_hits", .typical_rows = crystals_per_event, .max_rows = crystals_per_event};
};

/// All but the time, which either method adds unless the pulse is too small for it.
template <int samples>
BLAU_DEVICE Hit calibrated_hit(const Pulse<samples>& pulse, float amplitude) {
  constexpr float least_timed_over_noise = 10;
  const bool is_small = amplitude < least_timed_over_noise * pulse.crystal->amplifiers[high_gain].noise;
  return {.amplitude = amplitude,
          .energy_gev = amplitude * pulse.crystal->gev_per_count,
          .flags = (pulse.is_saturated ? saturated : 0U) | (is_small ? untimed : 0U)};
}

}  // namespace blau::cms
