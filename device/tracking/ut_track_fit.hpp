#pragma once

// Fits the three or four UT hits of a track, as residuals from its VELO line, for an offset and a slope in x and an
// offset in y. What the field bends between the layers is taken out first.

#include "device/tracking/ut_candidates.hpp"

namespace blau {

/// Least squares for across = offset + slope * z + per_y * y.
class UtLeastSquares {
public:
  struct Solution {
    UtLine line;
    float y;
  };

  BLAU_DEVICE void add(float across, float z, float per_y, float weight) {
    const float weighted_z = weight * z, weighted_per_y = weight * per_y;
    one_ += weight;
    z_ += weighted_z;
    y_ += weighted_per_y;
    zz_ = fma(weighted_z, z, zz_);
    zy_ = fma(weighted_z, per_y, zy_);
    yy_ = fma(weighted_per_y, per_y, yy_);
    a_ = fma(weight, across, a_);
    az_ = fma(weighted_z, across, az_);
    ay_ = fma(weighted_per_y, across, ay_);
  }

  /// `y_weight` is that of the VELO's word that y is 0. The offset is eliminated first, and then the slope.
  BLAU_DEVICE Solution solve(float y_weight) const {
    const float per_one = 1 / one_, mean_z = z_ * per_one, mean_y = y_ * per_one;
    const float per_zz = 1 / fma(-mean_z, z_, zz_), zy = fma(-mean_z, y_, zy_), az = fma(-mean_z, a_, az_);
    const float gain = zy * per_zz;
    const float y = fma(-gain, az, fma(-mean_y, a_, ay_)) / fma(-gain, zy, fma(-mean_y, y_, yy_) + y_weight);
    const float slope = fma(-zy, y, az) * per_zz;
    return {{fma(-mean_y, y, fma(-mean_z, slope, a_ * per_one)), slope}, y};
  }

private:
  float one_ = 0, z_ = 0, y_ = 0, zz_ = 0, zy_ = 0, yy_ = 0, a_ = 0, az_ = 0, ay_ = 0;
};

BLAU_DEVICE UtTrack fit_ut_track(const UtTarget& target, const std::array<uint16_t, 4>& rows, const Rows<UtHit>& hits,
                                 const UtTrackingTables& tables) {
  std::array<UtResidual, 4> residuals{};
  std::array<float, 4> variances{}, weights{};
  BLAU_UNROLL
  for (uint32_t layer = 0; layer < 4; ++layer) {
    if (rows[layer] == no_hit) continue;
    residuals[layer] = UtCrossing(target, tables, tables.layers[layer]).residual(hits[rows[layer]]);
    variances[layer] = hits[rows[layer]].variance;
  }

  const UtPairing& pairing = tables.pairings[UtTrackingTables::outer_pairing];
  const UtDeflection deflection = tables.deflections[UtTrackingTables::outer_pairing][target.direction];
  const UtResidual first = rows[0] != no_hit ? residuals[0] : residuals[1];
  const UtResidual last = rows[3] != no_hit ? residuals[3] : residuals[2];
  const float rough_q_over_p = UtLine::through(first, last).q_over_p(deflection);
  const float scattering = tables.scattering(rough_q_over_p, target.typical_q_over_p);
  residuals[1].across = fma(-deflection.misses[0], rough_q_over_p, residuals[1].across);
  residuals[2].across = fma(-deflection.misses[1], rough_q_over_p, residuals[2].across);

  // The kinks between the layers are shared out evenly over the hits.
  const float kink_variance = scattering * pairing.closure_variance * fast_reciprocal(pairing.closure_noise);
  const float y_weight = fast_reciprocal(scattering * square(tables.y_spread));
  UtLeastSquares squares;
  BLAU_UNROLL
  for (uint32_t layer = 0; layer < 4; ++layer) {
    if (rows[layer] != no_hit) weights[layer] = fast_reciprocal(variances[layer] + kink_variance);
    squares.add(residuals[layer].across, residuals[layer].z, tables.residual_per_y(layer), weights[layer]);
  }
  const auto [line, y] = squares.solve(y_weight);

  float chi2 = square(y) * y_weight;
  BLAU_UNROLL
  for (uint32_t layer = 0; layer < 4; ++layer) {
    const float fitted = fma(tables.residual_per_y(layer), y, line.at(residuals[layer].z));
    chi2 = fma(square(residuals[layer].across - fitted), weights[layer], chi2);
  }

  const float q_over_p = tables.measures_momentum != 0 ? line.q_over_p(deflection) : 0;
  const float sagitta = q_over_p * tables.sagitta_per_miss * (deflection.misses[0] + deflection.misses[1]);
  return {.velo_track = target.velo_track,
          .hits = rows,
          .q_over_p = q_over_p,
          .chi2 = chi2,
          .state = {target.x + line.offset + sagitta, target.y + y, tables.middle_z, target.tx + line.slope,
                    fma(tables.ty_per_y, y, target.ty)}};
}

}  // namespace blau
