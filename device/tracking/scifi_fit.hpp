#pragma once

// Collects and fits the SciFi hits of a seed, first in the x layers and then in the stereo layers.
//
// Near the beam, the hit nearest to the seed's path is often another track's. So each layer offers its two nearest, and
// a few of those propose a line. The line that passes the most hits closely chooses them, and they correct the path.

#include "device/scifi/scifi_lookup.hpp"
#include "device/tracking/forward_search.hpp"
#include "device/tracking/path_filter.hpp"

namespace blau {

struct SciFiFit {
  SciFiPath path;
  SciFiLayerHits hits;
  uint32_t hit_count;
  /// Of the hits about the fitted path.
  float hit_chi2;
  /// Of the fitted path about the one that the VELO track predicts.
  float x_match_chi2, y_match_chi2;
  /// In the magnet.
  float q_over_p;
};

/// Its steps are start, end_search<false>, fit_x, end_search<true> and fit_y. They keep all they know in a Progress.
class SciFiFitter {
public:
  struct Progress {
    SciFiFit fit;
    NearSearch near;
  };

  /// A hit is taken if it is within `hit_window` standard deviations of the best line.
  BLAU_DEVICE SciFiFitter(const ForwardModel& model, const SciFiLookup& lookup, const ForwardSearch& search,
                          float shift, float hit_window, Progress& progress)
      : model_(model),
        crossing_(model.crossings[search.has_ut() ? 1 : 0]),
        lookup_(lookup),
        search_(search),
        shift_(shift),
        q_over_p_(search.q_over_p(shift)),
        line_variance_(model.hit_about_line.at(q_over_p_)),
        hit_reach_(hit_window * sqrt(line_variance_)),
        fit_(progress.fit),
        near_(progress.near) {}

  BLAU_DEVICE void start() {
    fit_ = {.path = search_.path(shift_, model_.dzdy)};
    begin_search<false>();
  }

  template <bool stereo>
  BLAU_DEVICE void end_search() {
    BLAU_NO_UNROLL
    for (uint32_t half = search_.first_half; half <= search_.last_half; ++half) {
      if (half != search_.first_half) lookup_.begin_search<stereo>(near_, half, look_up_reach);
      lookup_.end_search(near_);
    }
  }

  BLAU_DEVICE void fit_x() {
    const float tx_variance = crossing_.tx.at(q_over_p_), square_variance = crossing_.x_square.at(q_over_p_);
    const Projection& near = near_.found;
    PathFilter<3> filter;
    filter.covariance = {{{seed_variance}, {0, tail_factor * tx_variance}, {0, 0, tail_factor * square_variance}}};
    take_hits<false>(best_line_in_x(near, tx_variance), near, filter, model_.hit.at(q_over_p_));

    const auto [dx, dtx, dx_square] = filter.correction;
    // The magnet would have given a track with this x a slightly different slope.
    const float mismatch = fma(-dx, search_.bend.tx.per_shift(shift_), dtx);
    fit_.x_match_chi2 = square(mismatch) * fast_reciprocal(tx_variance);
    fit_.q_over_p = search_.q_over_p(fma(mismatch, crossing_.shift_per_slope, shift_ + dx));
    // The filter's chi2 holds the pull of its starting point too.
    fit_.hit_chi2 -= fma(dx * dx, 1 / seed_variance, dtx * dtx * fast_reciprocal(tail_factor * tx_variance));
    fit_.path.x += dx;
    fit_.path.tx += dtx;
    fit_.path.x_square += dx_square;
    begin_search<true>();
  }

  BLAU_DEVICE void fit_y() {
    const float yy = crossing_.y.at(q_over_p_), y_ty = crossing_.y_ty.at(q_over_p_), ty_ty = crossing_.ty.at(q_over_p_);
    const Projection& near = near_.found;
    PathFilter<2> filter;
    filter.covariance = {{{tail_factor * yy}, {tail_factor * y_ty, tail_factor * ty_ty}}};
    // The error of the path in x adds to the hit's.
    const float variance = 1.5F * model_.hit.at(q_over_p_);
    take_hits<true>(best_line_in_y(near, yy, y_ty), near, filter, variance);

    const auto [dy, dty] = filter.correction;
    fit_.y_match_chi2 = crossing_.y_chi2(dy, dty, q_over_p_);
    fit_.hit_chi2 -= fit_.y_match_chi2 * (1 / tail_factor);
    fit_.path.y += dy;
    fit_.path.ty += dty;
  }

private:
  /// The seed's shift is only good to a step of the search.
  static constexpr float seed_variance = 1 * mm * mm;
  /// Scattering has long tails, so the fit starts with wider errors than the model's.
  static constexpr float tail_factor = 2;
  static constexpr float look_up_reach = 4 * mm;

  using Projection = SixLayers<NearHits>;

  /// A correction to the path in x or y, and how badly it fits, in mm^2.
  struct Line {
    float position = 0, slope = 0, cost = infinity;
  };

  template <bool stereo>
  BLAU_DEVICE float x0_in(const ForwardLayer& layer) const {
    return stereo ? fit_.path.stereo_at(layer) : fit_.path.x_at(layer.dz);
  }

  template <bool stereo>
  BLAU_DEVICE static float residual_of(const Line& line, const ForwardLayer& layer) {
    const float correction = fma(line.slope, layer.dz, line.position);
    return stereo ? -layer.dxdy * correction : correction;
  }

  template <bool stereo>
  BLAU_DEVICE void begin_search() {
    near_ = {};
    BLAU_UNROLL
    for (uint32_t place = 0; place < near_.x0.size(); ++place) {
      near_.x0[place] = x0_in<stereo>(model_.layers[scifi_layer_of<stereo>(place)]);
    }
    lookup_.begin_search<stereo>(near_, search_.first_half, look_up_reach);
  }

  /// The line comes with the cost of its distance from the path, and a bit for each place where it runs through a hit.
  template <bool stereo>
  BLAU_DEVICE void propose(Line line, uint32_t through, const Projection& near, Line& best) const {
    BLAU_UNROLL
    for (uint32_t place = 0; place < near.size(); ++place) {
      if (bit_field(through, place, 1) != 0) continue;
      const float residual = residual_of<stereo>(line, model_.layers[scifi_layer_of<stereo>(place)]);
      const float distance = min(hit_reach_, near[place].distance_from(residual));
      line.cost = fma(distance, distance, line.cost);
    }
    if (line.cost < best.cost) best = line;
  }

  /// Lines from a hit of the first station to one of the last.
  BLAU_DEVICE Line best_line_in_x(const Projection& near, float tx_variance) const {
    const float position_cost = line_variance_ * (1 / seed_variance);
    const float slope_cost = line_variance_ * fast_reciprocal(tail_factor * tx_variance);
    Line best;
    BLAU_UNROLL
    for (uint32_t pair = 0; pair < 4; ++pair) {
      const uint32_t first = pair / 2, last = 4 + pair % 2;
      const float first_dz = model_.layers[scifi_layer_of<false>(first)].dz;
      const float per_dz = fast_reciprocal(model_.layers[scifi_layer_of<false>(last)].dz - first_dz);
      BLAU_UNROLL
      for (uint32_t hits = 0; hits < 4; ++hits) {
        const float start = near[first].hits[hits / 2].residual;
        const float slope = (near[last].hits[hits % 2].residual - start) * per_dz;
        const float position = fma(-slope, first_dz, start);
        propose<false>({position, slope, fma(square(position), position_cost, square(slope) * slope_cost)},
                       1U << first | 1U << last, near, best);
      }
    }
    return best;
  }

  /// Lines through one hit, with the slope that most likely comes with its y.
  BLAU_DEVICE Line best_line_in_y(const Projection& near, float y_variance, float y_ty_covariance) const {
    const float y_weight = fast_reciprocal(y_variance);
    const float position_cost = line_variance_ * y_weight * (1 / tail_factor);
    const float slope_per_y = y_ty_covariance * y_weight;
    Line best;
    BLAU_UNROLL
    for (uint32_t place = 1; place < 5; ++place) {
      const float y_per_residual =
          fast_reciprocal(residual_of<true>({1, slope_per_y}, model_.layers[scifi_layer_of<true>(place)]));
      BLAU_UNROLL
      for (uint32_t hit = 0; hit < 2; ++hit) {
        const float position = near[place].hits[hit].residual * y_per_residual;
        propose<true>({position, position * slope_per_y, square(position) * position_cost}, 1U << place, near, best);
      }
    }
    return best;
  }

  /// Gives the filter the hits along a line.
  template <bool stereo>
  BLAU_DEVICE void take_hits(const Line& line, const Projection& near, auto& filter, float variance) {
    BLAU_UNROLL
    for (uint32_t place = 0; place < near.size(); ++place) {
      const uint32_t layer = scifi_layer_of<stereo>(place);
      fit_.hits[layer] = near[place].nearest_to(residual_of<stereo>(line, model_.layers[layer]), hit_reach_);
    }
    const SixLayers<SciFiHit> hits = lookup_.read<stereo>(fit_.hits);
    BLAU_UNROLL
    for (uint32_t place = 0; place < hits.size(); ++place) {
      if (fit_.hits[scifi_layer_of<stereo>(place)] == no_hit) continue;
      const ForwardLayer layer = model_.layers[scifi_layer_of<stereo>(place)];
      const SciFiHit hit = hits[place];
      const auto prediction = filter.predict(layer.dz, stereo ? -layer.dxdy : 1, variance);
      const float off_plane = hit.z0 - model_.scifi_z - layer.dz;
      fit_.hit_chi2 +=
          filter.update(prediction, hit.x0 - fma(fit_.path.tx, off_plane, x0_in<stereo>(layer)) - prediction.value);
      ++fit_.hit_count;
    }
  }

  const ForwardModel& model_;
  const MagnetCrossing& crossing_;
  const SciFiLookup& lookup_;
  const ForwardSearch& search_;
  float shift_, q_over_p_, line_variance_, hit_reach_;
  SciFiFit& fit_;
  NearSearch& near_;
};

}  // namespace blau
