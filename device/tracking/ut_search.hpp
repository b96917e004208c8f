#pragma once

// The three steps from a target to a candidate, for one pairing of the layers: the hits of the first layer that the
// target can reach, their partners in the second, and the hits of the other two layers that suit such a pair best.

#include "device/tracking/ut_candidates.hpp"

namespace blau {

class UtSearch {
public:
  struct Settings {
    /// In standard deviations of the scattering.
    float window;
    float missing_hit_cost;
    uint32_t max_window_hits;
  };

  BLAU_DEVICE UtSearch(const Rows<UtHit>& hits, const Rows<uint16_t>& index, const UtTrackingTables& tables,
                       uint32_t pairing, Settings settings)
      : hits_(hits), index_(index), tables_(tables), pairing_(pairing), settings_(settings) {}

  // Each step returns false if it left out a window for having too many hits.

  BLAU_DEVICE bool for_each_first_hit(const UtTarget& target, auto&& visit) const {
    // Few particles are as soft as the limit, so those may be lost if they scatter much as well.
    constexpr float deviations = 1.25F;
    const float spread = deviations * pairing().first_spread;
    const float half_width = limit(target) * (deflection(target).first_residual + spread);
    return for_each_near(crossing(target, 0), {0, 0}, half_width, y_reach(0.5F * limit(target)),
                         [&](uint32_t hit, float /*miss*/) { visit(hit); });
  }

  BLAU_DEVICE bool for_each_second_hit(const UtTarget& target, uint32_t first_hit, auto&& visit) const {
    const UtDeflection bend = deflection(target);
    const UtResidual first = crossing(target, 0).residual(hits_[first_hit]);
    // Scattering may have undone some of the field's work, so the particle may be softer than it looks.
    const float seeming = abs(first.across) * fast_reciprocal(bend.first_residual);
    const float softest = min(limit(target), seeming + target.typical_q_over_p);
    if (first.beyond > y_reach(softest)) return true;
    const float half_width = fma(softest * settings_.window, pairing().second_spread, strip_margin);

    const UtCrossing to = crossing(target, 1);
    const float slope = first.across * (bend.growth - 1) * pairing().per_distance;
    const UtLine expected{fma(-slope, first.z, first.across), slope};
    // The second hit tells the momentum, and so how much the particle can really have scattered.
    const float expected_q_over_p = expected.q_over_p(bend);
    const float q_over_p_per_miss = UtLine{-first.z, 1}.q_over_p(bend) * pairing().per_distance;
    const float allowed = square(settings_.window * pairing().second_spread);
    return for_each_near(to, expected, half_width, y_reach(softest), [&](uint32_t hit, float miss) {
      const float q_over_p = fma(q_over_p_per_miss, miss, expected_q_over_p);
      if (abs(q_over_p) > (1 + q_over_p_error) * limit(target)) return;
      if (square(miss) < allowed * tables_.scattering(q_over_p, target.typical_q_over_p)) visit(hit);
    });
  }

  /// Calls visit(cost, hits) for the best candidate with this pair.
  BLAU_DEVICE bool complete(const UtTarget& target, uint32_t first_hit, uint32_t second_hit, auto&& visit) const {
    const Pair pair = fit_pair(target, first_hit, second_hit);
    const UtPairing& shape = pairing();
    const auto variance = [&](float scattering, float noise) {
      return fma(pair.scattering, scattering, noise * pair.hit_variance);
    };
    const float third_variance = variance(shape.miss_variances[0], shape.miss_noises[0]);
    const float fourth_variance = variance(shape.miss_variances[1], shape.miss_noises[1]);

    // The nearest hit in the third layer may be another particle's, so the fourth chooses between two.
    UtMiss nearest, next;
    float nearest_miss = 0, next_miss = 0;
    bool is_whole = for_each_other(target, pair, 0, third_variance, [&](uint32_t hit, float miss) {
      const UtMiss found(miss, hit);
      if (found < next) {
        next_miss = found < nearest ? nearest_miss : miss;
        nearest_miss = found < nearest ? miss : nearest_miss;
        next = max(found, nearest);
        nearest = min(found, nearest);
      }
    });
    UtMiss alone, with_nearest, with_next;
    is_whole &= for_each_other(target, pair, 1, fourth_variance, [&](uint32_t hit, float miss) {
      alone = min(alone, UtMiss(miss, hit));
      with_nearest = min(with_nearest, UtMiss(fma(-shape.closure_gain, nearest_miss, miss), hit));
      with_next = min(with_next, UtMiss(fma(-shape.closure_gain, next_miss, miss), hit));
    });
    if (nearest.hit() == no_hit && alone.hit() == no_hit) return is_whole;

    const DeviationCost third_cost(third_variance, target.log_density);
    const DeviationCost fourth_cost(fourth_variance, target.log_density);
    const DeviationCost closure_cost(variance(shape.closure_variance, shape.closure_noise), target.log_density);
    float best = fourth_cost(alone.size()) + settings_.missing_hit_cost;
    uint32_t third_hit = no_hit, fourth_hit = alone.hit();
    const auto consider = [&](UtMiss third, UtMiss fourth) {
      const float closure = closure_cost(fourth.size());
      const float cost = third_cost(third.size()) + min(closure, settings_.missing_hit_cost);
      if (!(cost < best)) return;
      best = cost;
      third_hit = third.hit();
      fourth_hit = closure < settings_.missing_hit_cost ? fourth.hit() : no_hit;
    };
    consider(nearest, with_nearest);
    consider(next, with_next);
    visit(pair.cost + best, std::array{first_hit, second_hit, third_hit, fourth_hit});
    return is_whole;
  }

private:
  /// Added to each window, for the widths of the strips and for the errors of the VELO.
  static constexpr float strip_margin = 0.3F * mm, y_margin = 1 * mm;
  static constexpr float q_over_p_error = 0.2F;

  struct Pair {
    UtLine line;
    /// What the field adds to the misses.
    std::array<float, 2> bends;
    /// 1/p^2, for all variances that are due to scattering.
    float scattering;
    float hit_variance, cost;
  };

  BLAU_DEVICE const UtPairing& pairing() const { return tables_.pairings[pairing_]; }
  BLAU_DEVICE UtDeflection deflection(const UtTarget& target) const {
    return tables_.deflections[pairing_][target.direction];
  }
  BLAU_DEVICE UtCrossing crossing(const UtTarget& target, uint32_t place) const {
    return {target, tables_, pairing().layers[place]};
  }
  /// Of q/p. Few tracks lack an outer hit, and soft ones with three hits are mostly false, so the retry asks for more.
  BLAU_DEVICE float limit(const UtTarget& target) const {
    constexpr float retry_share = 0.6F;
    return target.max_q_over_p * (pairing_ == UtTrackingTables::outer_pairing ? 1 : retry_share);
  }
  BLAU_DEVICE float y_reach(float q_over_p) const {
    constexpr float deviations = 2.5F;
    return fma(q_over_p * deviations, tables_.y_spread, y_margin);
  }

  BLAU_DEVICE bool for_each_near(const UtCrossing& at, UtLine expected, float half_width, float reach,
                                 auto&& visit) const {
    const UtWindow window = at.window(index_, expected.at(at.z()), half_width, reach);
    if (window.size() > settings_.max_window_hits) return false;
    window.for_each_hit(hits_, [&](uint32_t row, const UtHit& hit) {
      const UtResidual residual = at.residual(hit);
      const float miss = residual.across - expected.at(residual.z);
      if (abs(miss) < half_width && residual.beyond < reach) visit(row, miss);
    });
    return true;
  }

  /// `other` is 0 for the third layer of the pairing, and 1 for the fourth.
  BLAU_DEVICE bool for_each_other(const UtTarget& target, const Pair& pair, uint32_t other, float variance,
                                  auto&& visit) const {
    return for_each_near(crossing(target, 2 + other), {pair.line.offset + pair.bends[other], pair.line.slope},
                         settings_.window * sqrt(variance), y_reach(sqrt(pair.scattering)), visit);
  }

  BLAU_DEVICE Pair fit_pair(const UtTarget& target, uint32_t first_hit, uint32_t second_hit) const {
    const UtDeflection bend = deflection(target);
    const UtResidual first = crossing(target, 0).residual(hits_[first_hit]);
    const UtResidual second = crossing(target, 1).residual(hits_[second_hit]);
    const UtLine line = UtLine::through(first, second);
    const float q_over_p = line.q_over_p(bend);
    const float scattering = tables_.scattering(q_over_p, target.typical_q_over_p);
    const float hit_variance = hits_[first_hit].variance;

    // The pair's two residuals are traded for q/p and the skew, and each has its cost.
    const float skew_variance =
        fma(scattering, bend.skew_variance, square(bend.lever) * pairing().slope_noise * hit_variance);
    const DeviationCost skew_cost(skew_variance, fma(2.F, target.log_density, bend.trade_cost));
    // Softer particles than the typical one grow rare as a power of q/p. Stiffer ones all count as equally likely.
    constexpr float power = 3.5F;
    const float softness = square(q_over_p * fast_reciprocal(target.typical_q_over_p));
    const float momentum_cost = fma(0.5F * power, rough_log(1 + softness), rough_log(2 * target.typical_q_over_p));
    const float beyond = max(0.F, max(first.beyond, second.beyond));
    const float y_cost = 0.5F * square(beyond) * fast_reciprocal(scattering * square(tables_.y_spread));
    return {line,
            {bend.misses[0] * q_over_p, bend.misses[1] * q_over_p},
            scattering,
            hit_variance,
            skew_cost(fma(-bend.lever, line.slope, line.offset)) + momentum_cost + y_cost};
  }

  Rows<UtHit> hits_;
  Rows<uint16_t> index_;
  const UtTrackingTables& tables_;
  uint32_t pairing_;
  Settings settings_;
};

}  // namespace blau
