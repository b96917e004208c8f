#pragma once

// How a particle strays, by the time it reaches the UT, from the straight line along which it left the VELO.
//
// A hit's residual is its distance from that line, across the strips. The residuals in two layers, a pair, give an
// offset in the middle of the UT and a slope. Each of the other two layers has a miss: its distance from the line
// through the pair. The field moves all four in proportion to q/p, and scattering spreads them in proportion to 1/p.
// So values are given for |q/p| = 1/MeV, and variances for 1/p^2 = 1/MeV^2.

#include "device/event/units.hpp"
#include "device/ut/ut_geometry.hpp"

namespace blau {

struct alignas(16) UtLayer {
  /// From the middle of the UT.
  float z;
  float dxdy;
  /// The furthest that a strip reaches out of its band.
  float overhang;
  uint32_t number;
};

/// For one pairing of the layers, and one direction of the track.
struct alignas(16) UtDeflection {
  /// The best measure of q/p is offset_weight * offset + slope_weight * slope.
  float offset_weight, slope_weight;
  /// The field alone gives offset = lever * slope. What is left over, the skew, is due to scattering.
  float lever, skew_variance;

  /// What the field adds to the misses.
  std::array<float, 2> misses;
  /// What the field adds to the residual in the pair's first layer, without its sign, and how much more in the second.
  float first_residual, growth;

  /// The logarithm of the area of the pair's two residuals for each unit of q/p and of skew.
  float trade_cost;
};

/// A division of the layers into a pair and the rest. The misses are in opposite directions, and measure y.
struct UtPairing {
  /// The pair, and then the others.
  std::array<UtLayer, 4> layers;
  /// One over the pair's distance in z.
  float per_distance;
  /// The widths due to scattering of the first residual, and of the second once the first is known.
  float first_spread, second_spread;
  /// The variance of each miss, from scattering, and from the strips in units of a hit's variance.
  std::array<float, 2> miss_variances, miss_noises;
  /// The second miss is expected at `closure_gain` times the first, with this variance and noise.
  float closure_gain, closure_variance, closure_noise;
  /// The variance of the slope, in units of a hit's.
  float slope_noise;
};

struct UtTrackingTables {
  static constexpr const char* name = "ut_tracking_tables";
  /// The outer layers, whose strips are upright, and the inner ones.
  static constexpr uint32_t pairing_count = 2, outer_pairing = 0;
  static constexpr uint32_t slope_bins = 32;
  static constexpr float slope_bin_width = 0.022F;

  std::array<std::array<UtDeflection, slope_bins * slope_bins>, pairing_count> deflections;
  std::array<UtPairing, pairing_count> pairings;
  std::array<UtLayer, UtGeometry::layer_count> layers;
  float middle_z;
  /// The outline of the strips in the middle of the UT.
  float half_width, half_height;
  /// The furthest that a sensor stands before or behind its layer.
  float stagger;
  /// The width due to scattering of y in the middle of the UT, and the change of ty that comes with a change of y.
  float y_spread, ty_per_y;
  /// How far an arc strays from the outer pair's line in the middle of the UT, over the sum of its misses.
  float sagitta_per_miss;
  /// The share of a typical particle's 1/p^2 that is added to a measured one, for the error of the measurement.
  float typical_share;
  /// 0 with the magnet off. The deflections then describe the likeliest kind of scattering, and tell no momentum.
  uint32_t measures_momentum;

  /// The 1/p^2 to take for a track's variances. The VELO's own errors are like the scattering of a stiff particle.
  BLAU_DEVICE float scattering(float q_over_p, float typical_q_over_p) const {
    constexpr float velo_errors = 1 / (30 * GeV);
    return fma(q_over_p, q_over_p, fma(typical_share, square(typical_q_over_p), square(velo_errors)));
  }

  /// The change in a residual for a unit change of y in the middle of the UT.
  BLAU_DEVICE float residual_per_y(uint32_t layer) const {
    return -layers[layer].dxdy * fma(ty_per_y, layers[layer].z, 1);
  }

  BLAU_DEVICE static uint32_t direction_of(float tx, float ty) {
    const auto bin = [](float slope) { return to_bin(fma(slope, 1 / slope_bin_width, 0.5F * slope_bins), slope_bins); };
    return bin(ty) * slope_bins + bin(tx);
  }
};

}  // namespace blau
