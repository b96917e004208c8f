#pragma once

// Collects the SciFi hits of a seed, with a Kalman filter that starts from the seed's path and from how far scattering
// may have taken a true track from it. The filter takes the nearest hit of one layer after another, from the middle
// outwards, so that each hit narrows the search for the next. The x layers correct x, its slope and its curvature. The
// stereo layers then correct y and its slope.

#include "device/scifi/scifi_hits.hpp"
#include "device/tracking/forward_search.hpp"

namespace blau {

/// The correction to a path in one projection, as a polynomial in dz with `size` coefficients.
template <uint32_t size>
class PathFilter {
public:
  using Vector = std::array<float, size>;

  Vector correction{};
  /// Only the lower triangle is used.
  std::array<Vector, size> covariance{};

  /// What the filter expects of a measurement of `scale` times the correction at dz.
  struct Prediction {
    float value, variance;
    Vector covariance;
  };

  BLAU_DEVICE Prediction predict(float dz, float scale, float hit_variance) const {
    Vector weights{scale};
    BLAU_UNROLL
    for (uint32_t row = 1; row < size; ++row) weights[row] = weights[row - 1] * dz;
    Prediction prediction{0, hit_variance, {}};
    BLAU_UNROLL
    for (uint32_t row = 0; row < size; ++row) {
      float sum = covariance[row][0] * weights[0];
      BLAU_UNROLL
      for (uint32_t column = 1; column < size; ++column) {
        sum = fma(covariance[max(row, column)][min(row, column)], weights[column], sum);
      }
      prediction.covariance[row] = sum;
      prediction.variance = fma(sum, weights[row], prediction.variance);
      prediction.value = fma(correction[row], weights[row], prediction.value);
    }
    return prediction;
  }

  /// Returns the hit's chi2.
  BLAU_DEVICE float update(const Prediction& prediction, float residual) {
    const float weight = fast_reciprocal(prediction.variance);
    BLAU_UNROLL
    for (uint32_t row = 0; row < size; ++row) {
      const float gain = prediction.covariance[row] * weight;
      correction[row] = fma(gain, residual, correction[row]);
      BLAU_UNROLL
      for (uint32_t column = 0; column <= row; ++column) {
        covariance[row][column] = fma(-gain, prediction.covariance[column], covariance[row][column]);
      }
    }
    return residual * residual * weight;
  }
};

struct SciFiLookup {
  Rows<SciFiHit> hits;
  Rows<uint16_t> index;

  struct Nearest {
    uint16_t hit;
    float residual;
  };

  /// The hit nearest to x0, if the square of its distance is below `limit`.
  BLAU_DEVICE Nearest nearest(uint32_t first_zone, uint32_t last_zone, float x0, float limit) const {
    // Never less than the square root of the limit.
    const float reach = fma(limit, 0.25F, 1.F);
    Nearest best{no_hit, 0};
    BLAU_NO_UNROLL
    for (uint32_t zone = first_zone; zone <= last_zone; ++zone) {
      const uint32_t end = index[scifi_bin(zone, x0 + reach) + 1];
      BLAU_NO_UNROLL
      for (uint32_t hit = index[scifi_bin(zone, x0 - reach)]; hit < end; ++hit) {
        const float residual = hits[hit].x0 - x0;
        if (residual * residual < limit) {
          limit = residual * residual;
          best = {static_cast<uint16_t>(hit), residual};
        }
      }
    }
    return best;
  }

  /// Hits per mm around x0.
  BLAU_DEVICE float density(uint32_t zone, float x0) const {
    constexpr float reach = 120 * mm;
    const uint32_t count = index[scifi_bin(zone, x0 + reach) + 1] - index[scifi_bin(zone, x0 - reach)];
    return static_cast<float>(count) * (0.5F / reach);
  }
};

struct SciFiFit {
  SciFiPath path;
  std::array<uint16_t, SciFiGeometry::layer_count> hits;
  uint32_t x_hits, stereo_hits;
  /// Of the hits about the fitted path.
  float hit_chi2;
  /// Of the fitted path about the one that the VELO track predicts.
  float x_match_chi2, y_match_chi2;
  /// In the magnet.
  float q_over_p;
};

/// A hit is taken if its chi2 is below `max_hit_chi2`.
BLAU_DEVICE SciFiFit fit_in_scifi(const ForwardModel& model, const SciFiLookup& lookup, const ForwardSearch& search,
                                  float shift, float max_hit_chi2) {
  // The seed's shift is only good to a step of the search.
  constexpr float seed_variance = 0.5F * mm * mm;
  // Scattering has long tails, so the filter starts with wider errors than the model's.
  constexpr float tail_factor = 2;

  const MagnetCrossing& crossing = model.crossings[search.has_ut() ? 1 : 0];
  const float q_over_p = search.q_over_p(shift);
  const float hit_variance = model.hit.at(q_over_p);
  SciFiFit fit{.path = search.path(shift, model.dzdy)};
  SciFiPath& path = fit.path;

  const auto add_layer = [&](auto& filter, uint32_t layer, float scale, float variance) {
    const ForwardLayer& plane = model.layers[layer];
    const auto prediction = filter.predict(plane.dz, scale, variance);
    float x0 = path.x_at(plane.dz) + prediction.value;
    if (ForwardModel::is_stereo(layer)) x0 = fma(-plane.dxdy, path.y_at(plane.dz), x0);
    const auto found = lookup.nearest(2 * layer + search.first_half, 2 * layer + search.last_half, x0,
                                      max_hit_chi2 * prediction.variance);
    fit.hits[layer] = found.hit;
    if (found.hit == no_hit) return 0U;
    const float off_plane = lookup.hits[found.hit].z0 - model.scifi_z - plane.dz;
    fit.hit_chi2 += filter.update(prediction, fma(-path.tx, off_plane, found.residual));
    return 1U;
  };

  PathFilter<3> in_x;
  const float tx_variance = crossing.tx.at(q_over_p), square_variance = crossing.x_square.at(q_over_p);
  in_x.covariance = {{{seed_variance}, {0, tail_factor * tx_variance}, {0, 0, tail_factor * square_variance}}};
  BLAU_UNROLL
  for (const uint32_t layer : {4, 7, 8, 11, 3, 0}) fit.x_hits += add_layer(in_x, layer, 1, hit_variance);
  const auto [dx, dtx, dx_square] = in_x.correction;
  // The magnet would have given a track with this x a slightly different slope.
  const float mismatch = fma(-dx, search.bend.tx.per_shift(shift), dtx);
  fit.x_match_chi2 = square(mismatch) * fast_reciprocal(tx_variance);
  fit.q_over_p = search.q_over_p(fma(mismatch, crossing.shift_per_slope, shift + dx));
  path.x += dx;
  path.tx += dtx;
  path.x_square += dx_square;

  PathFilter<2> in_y;
  const float yy = crossing.y.at(q_over_p), y_ty = crossing.y_ty.at(q_over_p), ty_ty = crossing.ty.at(q_over_p);
  in_y.covariance = {{{tail_factor * yy}, {tail_factor * y_ty, tail_factor * ty_ty}}};
  BLAU_UNROLL
  for (const uint32_t layer : {5, 6, 9, 10, 2, 1}) {
    // The error of the path in x adds to the hit's.
    fit.stereo_hits += add_layer(in_y, layer, -model.layers[layer].dxdy, 1.5F * hit_variance);
  }
  const auto [dy, dty] = in_y.correction;
  fit.y_match_chi2 =
      (dy * dy * ty_ty - 2 * dy * dty * y_ty + dty * dty * yy) * fast_reciprocal(yy * ty_ty - y_ty * y_ty);
  path.y += dy;
  path.ty += dty;

  // The filter's chi2 holds the pull of its starting point too.
  fit.hit_chi2 -= dx * dx * (1 / seed_variance) + (fit.x_match_chi2 + fit.y_match_chi2) * (1 / tail_factor);
  return fit;
}

}  // namespace blau
