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

  /// Where to look in a layer.
  struct Scan {
    UtWindow window;
    UtLine expected;
    float half_width, y_reach;
  };

  struct Pair {
    UtLine line;
    /// What the field adds to the misses.
    std::array<float, 2> bends;
    /// 1/p^2, for all variances that are due to scattering.
    float scattering;
    float hit_variance, cost;
  };

  /// What a pair expects of the other two layers, and what it finds there.
  struct Trial {
    Pair pair;
    std::array<Scan, 2> scans;
    /// The nearest hit in the third layer may be another particle's, so the fourth chooses between two.
    UtMiss nearest, next;
    UtMiss alone, with_nearest, with_next;
  };

  // A step that reads a window returns false if it left it out for having too many hits.

  BLAU_DEVICE bool for_each_first_hit(const UtTarget& target, auto&& visit) const {
    // Few particles are as soft as the limit, so those may be lost if they scatter much as well.
    constexpr float deviations = 1.25F;
    const float spread = deviations * pairing().first_spread;
    const float half_width = limit(target) * (deflection(target).first_residual + spread);
    const UtCrossing at = crossing(target, 0);
    return for_each_near(at, scan_of(at, {0, 0}, half_width, y_reach(0.5F * limit(target))),
                         [&](uint32_t hit, float /*miss*/) { visit(hit); });
  }

  /// The search for a first hit's partners.
  struct SecondScan : Scan {
    float first_z;
  };

  BLAU_DEVICE SecondScan second_scan(const UtTarget& target, uint32_t first_hit) const {
    const UtDeflection bend = deflection(target);
    const UtResidual first = crossing(target, 0).residual(hits_[first_hit]);
    // Scattering may have undone some of the field's work, so the particle may be softer than it looks.
    const float seeming = abs(first.across) * fast_reciprocal(bend.first_residual);
    const float softest = min(limit(target), seeming + target.typical_q_over_p);
    const float half_width = fma(softest * settings_.window, pairing().second_spread, strip_margin);
    const float slope = first.across * (bend.growth - 1) * pairing().per_distance;
    Scan scan = scan_of(crossing(target, 1), {fma(-slope, first.z, first.across), slope}, half_width, y_reach(softest));
    if (first.beyond > y_reach(softest)) scan.window = {};
    return {scan, first.z};
  }

  BLAU_DEVICE bool for_each_second_hit(const UtTarget& target, const SecondScan& scan, auto&& visit) const {
    const UtDeflection bend = deflection(target);
    // The second hit tells the momentum, and so how much the particle can really have scattered.
    const float expected_q_over_p = scan.expected.q_over_p(bend);
    const float q_over_p_per_miss = UtLine{-scan.first_z, 1}.q_over_p(bend) * pairing().per_distance;
    const float allowed = square(settings_.window * pairing().second_spread);
    return for_each_near(crossing(target, 1), scan, [&](uint32_t hit, float miss) {
      const float q_over_p = fma(q_over_p_per_miss, miss, expected_q_over_p);
      if (abs(q_over_p) > (1 + q_over_p_error) * limit(target)) return;
      if (square(miss) < allowed * tables_.scattering(q_over_p, target.typical_q_over_p)) visit(hit);
    });
  }

  BLAU_DEVICE Trial begin_trial(const UtTarget& target, uint32_t first_hit, uint32_t second_hit) const {
    Trial trial{.pair = fit_pair(target, first_hit, second_hit)};
    const Pair& pair = trial.pair;
    BLAU_UNROLL
    for (uint32_t other = 0; other < 2; ++other) {
      trial.scans[other] = scan_of(crossing(target, 2 + other), {pair.line.offset + pair.bends[other], pair.line.slope},
                                   settings_.window * sqrt(miss_variance(pair, other)), y_reach(sqrt(pair.scattering)));
    }
    return trial;
  }

  BLAU_DEVICE bool find_other_hits(const UtTarget& target, Trial& trial) const {
    float nearest_miss = 0, next_miss = 0;
    bool is_whole = for_each_near(crossing(target, 2), trial.scans[0], [&](uint32_t hit, float miss) {
      const UtMiss found(miss, hit);
      if (found < trial.next) {
        next_miss = found < trial.nearest ? nearest_miss : miss;
        nearest_miss = found < trial.nearest ? miss : nearest_miss;
        trial.next = max(found, trial.nearest);
        trial.nearest = min(found, trial.nearest);
      }
    });
    const float gain = pairing().closure_gain;
    is_whole &= for_each_near(crossing(target, 3), trial.scans[1], [&](uint32_t hit, float miss) {
      trial.alone = min(trial.alone, UtMiss(miss, hit));
      trial.with_nearest = min(trial.with_nearest, UtMiss(fma(-gain, nearest_miss, miss), hit));
      trial.with_next = min(trial.with_next, UtMiss(fma(-gain, next_miss, miss), hit));
    });
    return is_whole;
  }

  /// The best hits in the other two layers, and the cost of all four. That is infinite if neither has one.
  struct Completion {
    float cost;
    uint32_t third_hit, fourth_hit;
  };

  BLAU_DEVICE Completion complete(const UtTarget& target, const Trial& trial) const {
    const Pair& pair = trial.pair;
    const DeviationCost third_cost(miss_variance(pair, 0), target.log_density);
    const DeviationCost fourth_cost(miss_variance(pair, 1), target.log_density);
    const DeviationCost closure_cost(
        fma(pair.scattering, pairing().closure_variance, pairing().closure_noise * pair.hit_variance),
        target.log_density);
    Completion best{fourth_cost(trial.alone.size()) + settings_.missing_hit_cost, no_hit, trial.alone.hit()};
    const auto consider = [&](UtMiss third, UtMiss fourth) {
      const float closure = closure_cost(fourth.size());
      const float cost = third_cost(third.size()) + min(closure, settings_.missing_hit_cost);
      if (cost < best.cost) best = {cost, third.hit(), closure < settings_.missing_hit_cost ? fourth.hit() : no_hit};
    };
    consider(trial.nearest, trial.with_nearest);
    consider(trial.next, trial.with_next);
    const bool has_neither = trial.nearest.hit() == no_hit && trial.alone.hit() == no_hit;
    return {has_neither ? infinity : pair.cost + best.cost, best.third_hit, best.fourth_hit};
  }

private:
  /// Added to each window, for the widths of the strips and for the errors of the VELO.
  static constexpr float strip_margin = 0.3F * mm, y_margin = 1 * mm;
  static constexpr float q_over_p_error = 0.2F;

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

  BLAU_DEVICE Scan scan_of(const UtCrossing& at, UtLine expected, float half_width, float reach) const {
    return {at.window(index_, expected.at(at.z()), half_width, reach), expected, half_width, reach};
  }

  BLAU_DEVICE bool for_each_near(const UtCrossing& at, const Scan& scan, auto&& visit) const {
    if (scan.window.size() > settings_.max_window_hits) return false;
    const auto miss_of = [&](const UtHit& hit) {
      const UtResidual residual = at.residual(hit);
      return residual.across - scan.expected.at(residual.z);
    };
    const auto is_near = [&](const UtHit& hit) {
      return both(abs(miss_of(hit)) < scan.half_width, at.residual(hit).beyond < scan.y_reach);
    };
    scan.window.for_each_passing(hits_, is_near, [&](uint32_t row, const UtHit& hit) { visit(row, miss_of(hit)); });
    return true;
  }

  /// `other` is 0 for the third layer of the pairing, and 1 for the fourth.
  BLAU_DEVICE float miss_variance(const Pair& pair, uint32_t other) const {
    return fma(pair.scattering, pairing().miss_variances[other], pairing().miss_noises[other] * pair.hit_variance);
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
