#pragma once

// Collects and fits the SciFi hits of a seed, first in the x layers and then in the stereo layers.
//
// Near the beam, the hit nearest to the seed's path is often another track's. So each layer offers its two nearest, and
// a few of those propose a line. The line that passes the most hits closely chooses them, and they correct the path.

#include "device/scifi/scifi_hits.hpp"
#include "device/tracking/forward_search.hpp"
#include "device/tracking/path_filter.hpp"

namespace blau {

/// A hit's distance from a path, with the hit's index in place of its last digits, so that one register holds both.
struct NearHit {
  float residual;

  BLAU_DEVICE static NearHit of(float residual, uint32_t hit) {
    return {bit_cast<float>((bit_cast<uint32_t>(residual) & 0xFFFF0000U) | hit)};
  }
  BLAU_DEVICE static NearHit none() { return of(1000 * mm, no_hit); }
  BLAU_DEVICE uint16_t hit() const { return static_cast<uint16_t>(bit_cast<uint32_t>(residual)); }
};

/// Those of one layer, the nearest first.
struct NearHits {
  std::array<NearHit, 2> hits{NearHit::none(), NearHit::none()};

  BLAU_DEVICE void add(NearHit other) {
    BLAU_UNROLL
    for (NearHit& hit : hits) {
      const NearHit held = hit;
      const bool is_nearer = abs(other.residual) < abs(held.residual);
      hit = is_nearer ? other : held;
      other = is_nearer ? held : other;
    }
  }

  BLAU_DEVICE float distance_from(float residual) const {
    float distance = abs(hits[0].residual - residual);
    BLAU_UNROLL
    for (uint32_t place = 1; place < hits.size(); ++place)
      distance = min(distance, abs(hits[place].residual - residual));
    return distance;
  }

  /// no_hit if there is none within `reach`.
  BLAU_DEVICE uint16_t nearest_to(float residual, float reach) const {
    uint16_t nearest = no_hit;
    BLAU_UNROLL
    for (const NearHit hit : hits) {
      if (abs(hit.residual - residual) < reach) nearest = hit.hit();
      reach = min(reach, abs(hit.residual - residual));
    }
    return nearest;
  }
};

/// Counts through the six x layers, or the six stereo layers.
template <bool stereo>
BLAU_DEVICE constexpr uint32_t scifi_layer_of(uint32_t place) {
  return place / 2 * 4 + (stereo ? 1 + place % 2 : 3 * (place % 2));
}

/// One value for each of those.
template <class T>
using SixLayers = std::array<T, 6>;

/// The hits from `begin` to before `end`.
struct HitRange {
  uint32_t begin, end;

  BLAU_DEVICE uint32_t size() const { return end - begin; }
};

struct SciFiLookup {
  const SciFiBins& bins;
  Rows<SciFiHit> hits;
  Rows<uint16_t> index;

  BLAU_DEVICE HitRange of_layer(uint32_t layer) const {
    return {index[2 * layer * SciFiBins::per_zone], index[2 * (layer + 1) * SciFiBins::per_zone]};
  }

  /// It has all hits of a zone within `reach` of x0, and some more.
  BLAU_DEVICE HitRange around(uint32_t zone, float x0, float reach) const {
    const SciFiBins::Window window = bins.window(zone / 2, x0, reach);
    const uint32_t first_bin = zone * SciFiBins::per_zone;
    return {index[first_bin + window.begin], index[first_bin + window.end]};
  }

  /// Looks at least as far as `reach`, in one half of the layers or in both. Each step is taken for all six layers
  /// before the next, so that a GPU waits for its memory twice and not twelve times.
  template <bool stereo>
  BLAU_DEVICE SixLayers<NearHits> near(uint32_t first_half, uint32_t last_half, const SixLayers<float>& x0,
                                       float reach) const {
    SixLayers<NearHits> found;
    BLAU_NO_UNROLL
    for (uint32_t half = first_half; half <= last_half; ++half) {
      SixLayers<HitRange> ranges{};
      SixLayers<float> first_x0{};
      BLAU_UNROLL
      for (uint32_t place = 0; place < x0.size(); ++place) {
        ranges[place] = around(2 * scifi_layer_of<stereo>(place) + half, x0[place], reach);
      }
      BLAU_UNROLL
      for (uint32_t place = 0; place < x0.size(); ++place) {
        if (ranges[place].size() != 0) first_x0[place] = hits[ranges[place].begin].x0;
      }
      BLAU_UNROLL
      for (uint32_t place = 0; place < x0.size(); ++place) {
        if (ranges[place].size() == 0) continue;
        found[place].add(NearHit::of(first_x0[place] - x0[place], ranges[place].begin));
        BLAU_NO_UNROLL
        for (uint32_t hit = ranges[place].begin + 1; hit < ranges[place].end; ++hit) {
          found[place].add(NearHit::of(hits[hit].x0 - x0[place], hit));
        }
      }
    }
    return found;
  }

  /// Reads a track's hits in six layers together, for the same reason.
  template <bool stereo>
  BLAU_DEVICE SixLayers<SciFiHit> read(const SciFiLayerHits& rows) const {
    SixLayers<SciFiHit> read_hits{};
    BLAU_UNROLL
    for (uint32_t place = 0; place < read_hits.size(); ++place) {
      const uint16_t row = rows[scifi_layer_of<stereo>(place)];
      if (row != no_hit) read_hits[place] = hits[row];
    }
    return read_hits;
  }

  /// Hits per mm around x0.
  BLAU_DEVICE float density(uint32_t layer, uint32_t half, float x0) const {
    constexpr float reach = 120 * mm;
    return static_cast<float>(around(2 * layer + half, x0, reach).size()) * (0.5F / reach);
  }
};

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

class SciFiFitter {
public:
  /// A hit is taken if it is within `hit_window` standard deviations of the best line.
  BLAU_DEVICE SciFiFitter(const ForwardModel& model, const SciFiLookup& lookup, const ForwardSearch& search,
                          float shift, float hit_window)
      : model_(model),
        crossing_(model.crossings[search.has_ut() ? 1 : 0]),
        lookup_(lookup),
        search_(search),
        shift_(shift),
        q_over_p_(search.q_over_p(shift)),
        line_variance_(model.hit_about_line.at(q_over_p_)),
        hit_reach_(hit_window * sqrt(line_variance_)),
        fit_{.path = search.path(shift, model.dzdy)} {}

  BLAU_DEVICE SciFiFit fit() {
    fit_x();
    fit_y();
    return fit_;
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
  BLAU_DEVICE Projection look_up() const {
    SixLayers<float> x0{};
    BLAU_UNROLL
    for (uint32_t place = 0; place < x0.size(); ++place) {
      x0[place] = x0_in<stereo>(model_.layers[scifi_layer_of<stereo>(place)]);
    }
    return lookup_.near<stereo>(search_.first_half, search_.last_half, x0, look_up_reach);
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

  BLAU_DEVICE void fit_x() {
    const float tx_variance = crossing_.tx.at(q_over_p_), square_variance = crossing_.x_square.at(q_over_p_);
    const Projection near = look_up<false>();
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
  }

  BLAU_DEVICE void fit_y() {
    const float yy = crossing_.y.at(q_over_p_), y_ty = crossing_.y_ty.at(q_over_p_), ty_ty = crossing_.ty.at(q_over_p_);
    const Projection near = look_up<true>();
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

  const ForwardModel& model_;
  const MagnetCrossing& crossing_;
  const SciFiLookup& lookup_;
  const ForwardSearch& search_;
  float shift_, q_over_p_, line_variance_, hit_reach_;
  SciFiFit fit_;
};

}  // namespace blau
