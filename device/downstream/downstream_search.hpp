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
  static constexpr uint32_t first_layer = 0, last_layer = 3;

  struct Settings {
    /// In standard deviations.
    float window;
    float missing_hit_cost;
    uint32_t max_window_hits;
  };

  /// The two hits that are nearest to a path, in order.
  struct Nearest {
    static constexpr float far = 1e3F * mm;
    std::array<uint32_t, 2> hits{no_hit, no_hit};
    std::array<float, 2> misses{far, far};
  };

  /// The search from one anchor. The steps below fill it in, in their order.
  struct Trial {
    uint32_t anchor;
    /// The anchor's own.
    uint32_t layer;
    float z, hit_variance;

    float shift;
    UtPath path;
    /// In the other outer layer, and then in the two stereo ones.
    float half_width;
    std::array<UtWindow, 2> windows;

    uint32_t partner;
    float partner_miss;
    /// 0 once it is plain that it leads to no track.
    uint32_t is_hopeful;
    /// 1 if a window had too many hits, and was left out.
    uint32_t is_crowded;

    /// Of the sum of the stereo hits' misses, and of each one.
    float sum_variance, stereo_variance;
    Nearest u, v;
    uint32_t u_hit, v_hit;
    /// Infinite if there are fewer than three hits.
    float cost;

    BLAU_DEVICE UtLayerHits hits() const {
      const auto row = [](uint32_t hit) { return static_cast<uint16_t>(hit); };
      const bool is_first = layer == first_layer;
      return {row(is_first ? anchor : no_hit), row(u_hit), row(v_hit), row(is_first ? partner : anchor)};
    }
  };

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

  /// Finds the path that an anchor fixes, and where that crosses the other outer layer.
  BLAU_DEVICE void anchor_at(const DownstreamTarget& target, uint32_t anchor, Trial& trial) const {
    const UtHit hit = hits_[anchor];
    const UtResidual own = UtPathCrossing(target.fan.path, tables_, hit.layer).residual(hit);
    const UtPath& per_shift = target.fan.per_shift;
    trial = {.anchor = anchor, .layer = hit.layer, .z = own.z, .hit_variance = hit.variance};
    trial.shift = own.across * fast_reciprocal(polynomial(own.z, 1.F, per_shift.tx, per_shift.x_square));
    trial.path = target.fan.path_at(trial.shift);
    trial.half_width = settings_.window * sqrt(outer_variance(target, trial));
    trial.windows[0] = outer_crossing(trial).window(index_, trial.half_width, y_reach_of(target));
  }

  /// An anchor in the last layer is only for tracks that miss the first.
  BLAU_DEVICE void find_partner(const DownstreamTarget& target, Trial& trial) const {
    const Nearest near = nearest(outer_crossing(trial), trial.windows[0], target, trial);
    trial.partner = near.hits[0];
    trial.partner_miss = near.misses[0];
    trial.is_hopeful = (trial.partner != no_hit ? trial.layer == first_layer : target.may_miss_outer_layer) ? 1 : 0;
  }

  /// Turns the path to the partner, if there is one, and finds the windows in the stereo layers.
  BLAU_DEVICE void aim_at_stereo_layers(const DownstreamTarget& target, Trial& trial) const {
    const bool has_partner = trial.partner != no_hit;
    const float turn = trial.partner_miss * fast_reciprocal(tables_.layers[last_layer].z - trial.z);
    trial.path.x = has_partner ? fma(-turn, trial.z, trial.path.x) : trial.path.x;
    trial.path.tx = has_partner ? trial.path.tx + turn : trial.path.tx;

    const float partner_cost = DeviationCost(outer_variance(target, trial), log_density)(trial.partner_miss);
    const float shift_cost = DeviationCost(square(target.typical_shift), log_density)(trial.shift);
    trial.cost = shift_cost + (has_partner ? partner_cost : settings_.missing_hit_cost);

    const float station_depth = tables_.layers[1].z - tables_.layers[0].z;
    const float with_partner =
        fma(2 * kink_variance_, square(target.fan.q_over_p * station_depth), 4 * trial.hit_variance);
    const float without = fma(4.F, trial.hit_variance, target.outer_variance);
    trial.sum_variance = has_partner ? with_partner : without;
    trial.stereo_variance = fma(square(tables_.layers[1].dxdy), target.y_variance, trial.sum_variance);
    trial.half_width = settings_.window * sqrt(trial.stereo_variance);
    trial.windows[0] = UtPathCrossing(trial.path, tables_, 1).window(index_, trial.half_width, y_reach_of(target));
    trial.windows[1] = UtPathCrossing(trial.path, tables_, 2).window(index_, trial.half_width, y_reach_of(target));
  }

  /// Only for a hopeful trial.
  BLAU_DEVICE void find_stereo_hits(const DownstreamTarget& target, Trial& trial) const {
    trial.u = nearest(UtPathCrossing(trial.path, tables_, 1), trial.windows[0], target, trial);
    trial.v = nearest(UtPathCrossing(trial.path, tables_, 2), trial.windows[1], target, trial);
  }

  /// The layers' strips lean in opposite ways. So an error in y makes their misses opposite, and leaves their sum
  /// small.
  BLAU_DEVICE void choose_stereo_hits(Trial& trial) const {
    const Nearest &u = trial.u, &v = trial.v;
    const DeviationCost y_cost(trial.stereo_variance, log_density), sum_cost(trial.sum_variance, log_density);
    float best = infinity;
    trial.u_hit = trial.v_hit = no_hit;
    const auto consider = [&](bool is_allowed, float cost, uint32_t u_hit, uint32_t v_hit) {
      const bool is_better = is_allowed && cost < best;
      best = is_better ? cost : best;
      trial.u_hit = is_better ? u_hit : trial.u_hit;
      trial.v_hit = is_better ? v_hit : trial.v_hit;
    };
    const bool may_miss_one = trial.partner != no_hit;
    consider(may_miss_one && u.hits[0] != no_hit, y_cost(u.misses[0]) + settings_.missing_hit_cost, u.hits[0], no_hit);
    consider(may_miss_one && v.hits[0] != no_hit, y_cost(v.misses[0]) + settings_.missing_hit_cost, no_hit, v.hits[0]);
    BLAU_UNROLL
    for (uint32_t pair = 0; pair < 4; ++pair) {
      const uint32_t u_hit = u.hits[pair / 2], v_hit = v.hits[pair % 2];
      const float u_miss = u.misses[pair / 2], v_miss = v.misses[pair % 2], sum = u_miss + v_miss;
      const bool is_closed = square(sum) < square(1.5F * settings_.window) * trial.sum_variance;
      consider(u_hit != no_hit && v_hit != no_hit && is_closed, y_cost(0.5F * (u_miss - v_miss)) + sum_cost(sum), u_hit,
               v_hit);
    }
    trial.cost += best;
  }

  /// For a trial of finite cost. A stereo hit tells y far better than the seed did, and the track must still be within
  /// the length of its strips.
  BLAU_DEVICE void judge_strip_ends(Trial& trial) const {
    constexpr float y_error = 1.5F * mm, highest_cost = 6;
    const UtPath& path = trial.path;
    const UtHit stereo = hits_[trial.u_hit != no_hit ? trial.u_hit : trial.v_hit];
    const float miss = UtPathCrossing(path, tables_, stereo.layer).residual(stereo).across;
    const float y = fma(-miss, fast_reciprocal(tables_.layers[stereo.layer].dxdy), path.y);
    const float beyond = beyond_strips({path.x, y, tables_.middle_z, path.tx, path.ty}, trial.hits(), hits_);
    trial.cost += min(0.5F * square(max(0.F, beyond) * (1 / y_error)), highest_cost);
  }

  /// All the steps again, for an anchor that has led to a track.
  BLAU_DEVICE Trial repeat(const DownstreamTarget& target, uint32_t anchor) const {
    Trial trial{};
    anchor_at(target, anchor, trial);
    find_partner(target, trial);
    aim_at_stereo_layers(target, trial);
    find_stereo_hits(target, trial);
    choose_stereo_hits(trial);
    judge_strip_ends(trial);
    return trial;
  }

private:
  /// Of free hits for each mm across the strips, where most tracks are: about 0.05.
  static constexpr float log_density = -3;

  BLAU_DEVICE static float outer_variance(const DownstreamTarget& target, const Trial& trial) {
    return fma(2.F, trial.hit_variance, target.outer_variance);
  }
  BLAU_DEVICE UtPathCrossing outer_crossing(const Trial& trial) const {
    return {trial.path, tables_, last_layer - trial.layer};
  }

  BLAU_DEVICE static float y_reach_of(const DownstreamTarget& target) { return 3 * sqrt(target.y_variance); }
  BLAU_DEVICE static float anchor_reach(const DownstreamTarget& target) {
    return fma(target.typical_shift, abs(target.fan.per_shift.y), y_reach_of(target));
  }

  BLAU_DEVICE bool for_each_near(const UtPathCrossing& at, const UtWindow& window, float half_width, float y_reach,
                                 auto&& visit) const {
    if (window.size() > settings_.max_window_hits) return false;
    const auto is_near = [&](const UtHit& hit) {
      const UtResidual residual = at.residual(hit);
      return both(abs(residual.across) < half_width, residual.beyond < y_reach);
    };
    window.for_each_passing(hits_, is_near, [&](uint32_t row, const UtHit& hit) {
      if (bit_field(is_used_[row / 32], row % 32, 1) == 0) visit(row, at.residual(hit).across);
    });
    return true;
  }

  BLAU_DEVICE Nearest nearest(const UtPathCrossing& at, const UtWindow& window, const DownstreamTarget& target,
                              Trial& trial) const {
    Nearest near;
    const bool is_whole =
        for_each_near(at, window, trial.half_width, y_reach_of(target), [&](uint32_t hit, float miss) {
          if (abs(miss) < abs(near.misses[0])) {
            near = {{hit, near.hits[0]}, {miss, near.misses[0]}};
          } else if (abs(miss) < abs(near.misses[1])) {
            near = {{near.hits[0], hit}, {near.misses[0], miss}};
          }
        });
    trial.is_crowded |= is_whole ? 0 : 1;
    return near;
  }

  Rows<UtHit> hits_;
  Rows<uint16_t> index_;
  Span<uint32_t> is_used_;
  const UtTrackingTables& tables_;
  float kink_variance_;
  Settings settings_;
};

}  // namespace blau
