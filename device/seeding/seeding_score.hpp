#pragma once

// The logarithm of the odds that a seed is real. It is a weighted sum of pieces of evidence: a network of one layer.

#include "device/event/units.hpp"
#include "device/network/network.hpp"
#include "device/network/rough_log.hpp"

namespace blau {

struct SeedEvidence {
  float missing_hits, hit_chi2;
  /// About what the model expects of a track from the origin.
  float curvature_chi2, ty_chi2;
  /// Of free hits around the track, per mm.
  float density;
  float q_over_p, y;
};

struct SeedScore : FixedNetwork<Activation::relu, 7> {
  static constexpr const char* name = "seed_score";
  static constexpr std::array input_names{"missing_hits", "hit_chi2", "curvature_chi2", "ty_chi2", "hit_density",
                                          "inverse_p",    "y"};

  /// Chance finds more in the wide windows of a soft track, and far from the beam there are few real ones.
  BLAU_DEVICE static Inputs inputs_of(const SeedEvidence& seed) {
    const auto softened_log = [](float value, float core) { return rough_log(max(0.F, value) + core); };
    return {seed.missing_hits,
            softened_log(seed.hit_chi2, 8),
            softened_log(seed.curvature_chi2, 4),
            softened_log(seed.ty_chi2, 4),
            softened_log(seed.density, 1 / (40 * mm)),
            softened_log(abs(seed.q_over_p), 1 / (20 * GeV)),
            softened_log(abs(seed.y), 100 * mm)};
  }
};

}  // namespace blau
