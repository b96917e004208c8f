#pragma once

// One SciFi seed's view of the UT. All that is unknown about its path there is the momentum, so a hit in an outer
// layer, the anchor, fixes the path, and the other three layers test it. A cost is minus the logarithm of how much
// likelier some hits are to be the track's than to be there by chance.

#include "device/downstream/downstream_candidates.hpp"
#include "device/downstream/downstream_model.hpp"
#include "device/tracking/ut_candidates.hpp"

namespace blau {

/// A path in one layer of the UT.
class UtPathCrossing {
public:
  BLAU_DEVICE UtPathCrossing(const UtPath& path, const UtTrackingTables& tables, uint32_t layer)
      : UtPathCrossing(path, tables, tables.layers[layer]) {}

  BLAU_DEVICE UtResidual residual(const UtHit& hit) const { return tangent_.residual(hit); }
  BLAU_DEVICE UtWindow window(const Rows<uint16_t>& index, float half_width, float y_reach) const {
    return tangent_.window(index, 0, half_width, y_reach);
  }
  BLAU_DEVICE float z() const { return tangent_.z(); }

private:
  BLAU_DEVICE UtPathCrossing(const UtPath& path, const UtTrackingTables& tables, const UtLayer& layer)
      : tangent_({fma(path.x_square, square(layer.z), path.x), path.y, path.tx, path.ty}, tables, layer) {}

  UtCrossing tangent_;
};

struct alignas(16) DownstreamTarget {
  /// Around the path that it would have if it came from the origin.
  UtPathFan fan;
  /// The typical shift of a track from a decay, and the largest that is looked for.
  float typical_shift, max_shift;
  float y_variance;
  /// Of the miss in one outer layer once the other has fixed the path, without that of the strips.
  float outer_variance;
  /// Only if one is dead, or where hits are few: elsewhere such tracks are nearly all ghosts, and would double the
  /// work.
  bool may_miss_outer_layer;
};

class DownstreamSearch {
public:
  struct Settings {
    /// In standard deviations.
    float window;
    float missing_hit_cost;
    uint32_t max_window_hits;
  };

  struct Found {
    UtLayerHits hits;
    float shift;
    /// Infinite if there are fewer than three hits.
    float cost;
    /// False if a window had too many hits, and was left out.
    bool is_whole;
  };

  static constexpr uint32_t first_layer = 0, last_layer = 3;

  /// `is_used` has a bit for each hit.
  BLAU_DEVICE DownstreamSearch(const Rows<UtHit>& hits, const Rows<uint16_t>& index, Span<uint32_t> is_used,
                               const UtTrackingTables& tables, float kink_variance, Settings settings)
      : hits_(hits),
        index_(index),
        is_used_(is_used),
        tables_(tables),
        kink_variance_(kink_variance),
        settings_(settings) {}

  /// The hits in the fuller of the two windows of its anchors, used or not.
  BLAU_DEVICE uint32_t window_hits(const DownstreamTarget& target) const {
    const auto in_layer = [&](uint32_t layer) {
      const UtPathCrossing crossing(target.fan.path, tables_, layer);
      return crossing.window(index_, target.max_shift, anchor_reach(target)).size();
    };
    return max(in_layer(first_layer), in_layer(last_layer));
  }

  BLAU_DEVICE void for_each_anchor(const DownstreamTarget& target, uint32_t layer, auto&& visit) const {
    const UtPathCrossing at(target.fan.path, tables_, layer);
    const float reach = anchor_reach(target);
    for_each_near(at, at.window(index_, target.max_shift, reach), target.max_shift, reach,
                  [&](uint32_t hit, float /*miss*/) { visit(hit); });
  }

  /// The path that an anchor fixes, and where it crosses the other outer layer.
  struct Anchored {
    float shift, z, half_width;
    UtWindow window;
  };

  BLAU_DEVICE Anchored anchor_at(const DownstreamTarget& target, uint32_t anchor) const {
    const UtHit hit = hits_[anchor];
    const UtResidual own = UtPathCrossing(target.fan.path, tables_, hit.layer).residual(hit);
    const UtPath& per_shift = target.fan.per_shift;
    const float shift = own.across * fast_reciprocal(polynomial(own.z, 1.F, per_shift.tx, per_shift.x_square));
    const float half_width = settings_.window * sqrt(fma(2.F, hit.variance, target.outer_variance));
    const UtPathCrossing outer(target.fan.path_at(shift), tables_, last_layer - hit.layer);
    return {shift, own.z, half_width, outer.window(index_, half_width, y_reach_of(target))};
  }

  /// The best hits that go with an anchor. One in the last layer is only for tracks that miss the first.
  BLAU_DEVICE Found complete(const DownstreamTarget& target, uint32_t anchor, const Anchored& own) const {
    const UtHit hit = hits_[anchor];
    Found found{{no_hit, no_hit, no_hit, no_hit}, own.shift, infinity, true};
    UtPath path = target.fan.path_at(found.shift);

    const float outer_variance = fma(2.F, hit.variance, target.outer_variance);
    const UtPathCrossing outer(path, tables_, last_layer - hit.layer);
    const Nearest partner = nearest(outer, own.window, own.half_width, target, found.is_whole);
    const bool has_partner = partner.hits[0] != no_hit, is_first = hit.layer == first_layer;
    if (has_partner ? !is_first : !target.may_miss_outer_layer) return found;
    found.hits[first_layer] = is_first ? anchor : no_hit;
    found.hits[last_layer] = is_first ? partner.hits[0] : anchor;

    float outer_cost = settings_.missing_hit_cost, sum_variance = fma(4.F, hit.variance, target.outer_variance);
    if (has_partner) {
      const float turn = partner.misses[0] * fast_reciprocal(outer.z() - own.z);
      path.x = fma(-turn, own.z, path.x);
      path.tx += turn;
      outer_cost = DeviationCost(outer_variance, log_density)(partner.misses[0]);
      const float station_depth = tables_.layers[1].z - tables_.layers[0].z;
      sum_variance = fma(2 * kink_variance_, square(target.fan.q_over_p * station_depth), 4 * hit.variance);
    }
    const float shift_cost = DeviationCost(square(target.typical_shift), log_density)(found.shift);
    found.cost = shift_cost + outer_cost + add_stereo_hits(target, path, sum_variance, has_partner, found);
    if (found.cost < infinity) found.cost += strip_end_cost(path, found.hits);
    return found;
  }

private:
  /// Of free hits for each mm across the strips, where most tracks are: about 0.05.
  static constexpr float log_density = -3;
  static constexpr float far = 1e3F * mm;

  /// The two hits that are nearest to a path, in order.
  struct Nearest {
    std::array<uint32_t, 2> hits{no_hit, no_hit};
    std::array<float, 2> misses{far, far};
  };

  BLAU_DEVICE static float y_reach_of(const DownstreamTarget& target) { return 3 * sqrt(target.y_variance); }
  BLAU_DEVICE static float anchor_reach(const DownstreamTarget& target) {
    return fma(target.typical_shift, abs(target.fan.per_shift.y), y_reach_of(target));
  }

  BLAU_DEVICE bool for_each_near(const UtPathCrossing& at, const UtWindow& window, float half_width, float y_reach,
                                 auto&& visit) const {
    if (window.size() > settings_.max_window_hits) return false;
    window.for_each_hit(hits_, [&](uint32_t row, const UtHit& hit) {
      const UtResidual residual = at.residual(hit);
      const bool is_near = abs(residual.across) < half_width && residual.beyond < y_reach;
      if (is_near && bit_field(is_used_[row / 32], row % 32, 1) == 0) visit(row, residual.across);
    });
    return true;
  }

  BLAU_DEVICE Nearest nearest(const UtPathCrossing& at, const UtWindow& window, float half_width,
                              const DownstreamTarget& target, bool& is_whole) const {
    Nearest near;
    is_whole &= for_each_near(at, window, half_width, y_reach_of(target), [&](uint32_t hit, float miss) {
      if (abs(miss) < abs(near.misses[0])) {
        near = {{hit, near.hits[0]}, {miss, near.misses[0]}};
      } else if (abs(miss) < abs(near.misses[1])) {
        near = {{near.hits[0], hit}, {near.misses[0], miss}};
      }
    });
    return near;
  }

  /// The layers' strips lean in opposite ways. So an error in y makes their misses opposite, and leaves their sum
  /// small. Returns the cost.
  BLAU_DEVICE float add_stereo_hits(const DownstreamTarget& target, const UtPath& path, float sum_variance,
                                    bool may_miss_one, Found& found) const {
    const float variance = fma(square(tables_.layers[1].dxdy), target.y_variance, sum_variance);
    const float half_width = settings_.window * sqrt(variance);
    const UtPathCrossing at_u(path, tables_, 1), at_v(path, tables_, 2);
    const UtWindow u_window = at_u.window(index_, half_width, y_reach_of(target));
    const UtWindow v_window = at_v.window(index_, half_width, y_reach_of(target));
    const Nearest u = nearest(at_u, u_window, half_width, target, found.is_whole);
    const Nearest v = nearest(at_v, v_window, half_width, target, found.is_whole);
    const DeviationCost y_cost(variance, log_density), sum_cost(sum_variance, log_density);
    float best = infinity;
    const auto consider = [&](bool is_allowed, float cost, uint32_t u_hit, uint32_t v_hit) {
      if (!is_allowed || !(cost < best)) return;
      best = cost;
      found.hits[1] = u_hit;
      found.hits[2] = v_hit;
    };
    consider(may_miss_one && u.hits[0] != no_hit, y_cost(u.misses[0]) + settings_.missing_hit_cost, u.hits[0], no_hit);
    consider(may_miss_one && v.hits[0] != no_hit, y_cost(v.misses[0]) + settings_.missing_hit_cost, no_hit, v.hits[0]);
    BLAU_UNROLL
    for (uint32_t pair = 0; pair < 4; ++pair) {
      const uint32_t u_hit = u.hits[pair / 2], v_hit = v.hits[pair % 2];
      const float u_miss = u.misses[pair / 2], v_miss = v.misses[pair % 2], sum = u_miss + v_miss;
      const bool is_closed = square(sum) < square(1.5F * settings_.window) * sum_variance;
      consider(u_hit != no_hit && v_hit != no_hit && is_closed, y_cost(0.5F * (u_miss - v_miss)) + sum_cost(sum), u_hit,
               v_hit);
    }
    return best;
  }

  /// A stereo hit tells y far better than the seed did, and the track must still be within the length of its strips.
  BLAU_DEVICE float strip_end_cost(UtPath path, const UtLayerHits& rows) const {
    constexpr float y_error = 1.5F * mm, highest_cost = 6;
    const UtHit stereo = hits_[rows[1] != no_hit ? rows[1] : rows[2]];
    const float miss = UtPathCrossing(path, tables_, stereo.layer).residual(stereo).across;
    path.y = fma(-miss, fast_reciprocal(tables_.layers[stereo.layer].dxdy), path.y);
    const float beyond = beyond_strips({path.x, path.y, tables_.middle_z, path.tx, path.ty}, rows, hits_);
    return min(0.5F * square(max(0.F, beyond) * (1 / y_error)), highest_cost);
  }

  Rows<UtHit> hits_;
  Rows<uint16_t> index_;
  Span<uint32_t> is_used_;
  const UtTrackingTables& tables_;
  float kink_variance_;
  Settings settings_;
};

}  // namespace blau
