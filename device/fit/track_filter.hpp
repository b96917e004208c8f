#pragma once

// An extended Kalman filter for a track in the field.
//
// Its state is x, y, tx and ty for a trial q/p. Neither half of a long track measures the momentum, so q/p as a fifth
// coordinate would need a huge first variance, which floats cannot subtract. Instead the filter keeps how its state
// and its chi2 would change with q/p, and the momentum is chosen at the end. The result is the same.

#include "device/fit/fit_model.hpp"

namespace blau {

/// A chi2 as a function of the change to the trial q/p.
struct Chi2Parabola {
  float at_trial = 0, half_slope = 0, weight = 0;

  BLAU_DEVICE Chi2Parabola operator+(const Chi2Parabola& other) const {
    return {at_trial + other.at_trial, half_slope + other.half_slope, weight + other.weight};
  }
  BLAU_DEVICE float at(float change) const { return max(0.F, polynomial(change, at_trial, 2 * half_slope, weight)); }
  BLAU_DEVICE float best_change() const { return -half_slope / weight; }
};

/// A strip or a fibre, which lies along x = x0 + dxdy y at z.
struct StripHit {
  float x0, dxdy, z, variance;
};

class TrackFilter {
public:
  BLAU_DEVICE TrackFilter(const TrackState& line, const ProjectionCovariance& in_x, const ProjectionCovariance& in_y,
                          float q_over_p)
      : state_{line.x, line.y, line.tx, line.ty},
        covariance_{{{in_x.position},
                     {0, in_y.position},
                     {in_x.position_slope, 0, in_x.slope},
                     {0, in_y.position_slope, 0, in_y.slope}}},
        z_(line.z),
        q_over_p_(q_over_p) {}

  BLAU_DEVICE TrackState line() const { return {state_[x], state_[y], z_, state_[tx], state_[ty]}; }
  BLAU_DEVICE const Chi2Parabola& chi2() const { return chi2_; }

  BLAU_DEVICE void move_to(float z) {
    const float step = z - z_;
    const auto drift = [step](Vector& a) {
      a[x] = fma(step, a[tx], a[x]);
      a[y] = fma(step, a[ty], a[y]);
    };
    drift(state_);
    transform_errors(drift);
    z_ = z;
  }

  /// The variance is that of the angle, for a track along z.
  BLAU_DEVICE void scatter(float variance) {
    const float slope_squared = line().squared_slope();
    const float stretched = variance * (1 + slope_squared) * fma(0.5F, slope_squared, 1);
    covariance_[tx][tx] = fma(stretched, fma(state_[tx], state_[tx], 1), covariance_[tx][tx]);
    covariance_[ty][tx] = fma(stretched, state_[tx] * state_[ty], covariance_[ty][tx]);
    covariance_[ty][ty] = fma(stretched, fma(state_[ty], state_[ty], 1), covariance_[ty][ty]);
  }

  /// For a plane outside the magnet, which turns neighbouring tracks alike. `heading` is 1 along z and -1 against it.
  BLAU_DEVICE void turn_slightly(const Vector3& kick, float heading) {
    const Slopes slopes{state_[tx], state_[ty]};
    add_turn(heading * slopes.rough_stretch() * slopes.lorentz(kick));
  }

  /// For a plane in the magnet, which also acts as a lens.
  BLAU_DEVICE void turn(const LocalKick& kick, float heading) {
    const Slopes before{state_[tx], state_[ty]};
    const Slopes midway = before + (0.5F * heading * q_over_p_ * before.rough_stretch()) * before.lorentz(kick.value);
    const float stretch = sqrt(1 + midway.squared());
    const Slopes per_q_over_p = heading * stretch * midway.lorentz(kick.value);

    const float strength = heading * stretch * q_over_p_;
    const Vector3 field = strength * kick.value;
    const Slopes by_stretch = q_over_p_ * fast_reciprocal(square(stretch)) * per_q_over_p;
    const Slopes per_x = strength * midway.lorentz(kick.per_x), per_y = strength * midway.lorentz(kick.per_y);
    const Slopes per_tx = midway.lorentz_per_tx(field) + midway.x * by_stretch;
    const Slopes per_ty = midway.lorentz_per_ty(field) + midway.y * by_stretch;
    transform_errors([&](Vector& a) {
      const float new_tx = fma(per_x.x, a[x], fma(per_y.x, a[y], fma(per_tx.x, a[tx], fma(per_ty.x, a[ty], a[tx]))));
      a[ty] = fma(per_x.y, a[x], fma(per_y.y, a[y], fma(per_tx.y, a[tx], fma(per_ty.y, a[ty], a[ty]))));
      a[tx] = new_tx;
    });
    add_turn(per_q_over_p);
  }

  /// The hit may lie a few millimetres off the filter's z.
  BLAU_DEVICE void add(const StripHit& hit) {
    const auto across_strip = [&](const Vector& a) { return fma(-hit.dxdy, a[y], a[x]); };
    const Vector shared{across_strip(column(x)), across_strip(column(y)), across_strip(column(tx)),
                        across_strip(column(ty))};
    const float miss = fma(-hit.dxdy, line().y_at(hit.z), line().x_at(hit.z) - hit.x0);
    update(miss, across_strip(per_q_over_p_), across_strip(shared) + hit.variance, shared);
  }

  /// The chi2 of being the same track as another filter's, which has other hits, the same z and the same trial q/p.
  BLAU_DEVICE Chi2Parabola chi2_of_joining(const TrackFilter& other) const {
    TrackFilter gap = *this;
    gap.chi2_ = {};
    BLAU_UNROLL
    for (uint32_t row = 0; row < size; ++row) {
      gap.state_[row] -= other.state_[row];
      gap.per_q_over_p_[row] -= other.per_q_over_p_[row];
      BLAU_UNROLL
      for (uint32_t place = 0; place <= row; ++place) gap.covariance_[row][place] += other.covariance_[row][place];
    }
    // Each coordinate of the gap is measured to be exactly zero.
    BLAU_UNROLL
    for (uint32_t row = 0; row < size; ++row) {
      gap.update(gap.state_[row], gap.per_q_over_p_[row], gap.covariance_[row][row], gap.column(row));
    }
    return gap.chi2_;
  }

private:
  static constexpr uint32_t x = 0, y = 1, tx = 2, ty = 3, size = 4;
  using Vector = std::array<float, size>;

  /// tx and ty, or a change of them.
  struct Slopes {
    float x, y;

    BLAU_DEVICE Slopes operator+(const Slopes& other) const { return {x + other.x, y + other.y}; }
    BLAU_DEVICE friend Slopes operator*(float factor, const Slopes& a) { return {factor * a.x, factor * a.y}; }
    BLAU_DEVICE float squared() const { return fma(x, x, y * y); }
    /// The length of the path for each mm in z.
    BLAU_DEVICE float rough_stretch() const { return fma(0.5F, squared(), 1); }

    /// The Lorentz force: this times the stretch and q/p is how much a field turns the slopes.
    BLAU_DEVICE Slopes lorentz(const Vector3& field) const {
      const float twist = fma(y, field.x, -x * field.y);
      return {fma(x, twist, fma(y, field.z, -field.y)), fma(y, twist, fma(-x, field.z, field.x))};
    }
    BLAU_DEVICE Slopes lorentz_per_tx(const Vector3& field) const {
      return {fma(y, field.x, -2 * x * field.y), -fma(y, field.y, field.z)};
    }
    BLAU_DEVICE Slopes lorentz_per_ty(const Vector3& field) const {
      return {fma(x, field.x, field.z), fma(2 * y, field.x, -x * field.y)};
    }
  };

  BLAU_DEVICE Vector column(uint32_t place) const {
    const auto at = [&](uint32_t row) { return covariance_[max(row, place)][min(row, place)]; };
    return {at(x), at(y), at(tx), at(ty)};
  }

  /// `map` is the linear function that turns a small change of the state into what becomes of it.
  BLAU_DEVICE void transform_errors(const auto& map) {
    map(per_q_over_p_);
    std::array<Vector, size> half{column(x), column(y), column(tx), column(ty)};
    BLAU_UNROLL
    for (Vector& one_column : half) map(one_column);
    BLAU_UNROLL
    for (uint32_t row = 0; row < size; ++row) {
      covariance_[row] = {half[x][row], half[y][row], half[tx][row], half[ty][row]};
      map(covariance_[row]);
    }
  }

  BLAU_DEVICE void add_turn(const Slopes& per_q_over_p) {
    state_[tx] = fma(q_over_p_, per_q_over_p.x, state_[tx]);
    state_[ty] = fma(q_over_p_, per_q_over_p.y, state_[ty]);
    per_q_over_p_[tx] += per_q_over_p.x;
    per_q_over_p_[ty] += per_q_over_p.y;
  }

  /// `miss` is the prediction less the measurement, and `shared` its covariance with the state.
  BLAU_DEVICE void update(float miss, float miss_per_q_over_p, float variance, const Vector& shared) {
    // The first hits shrink the variances a thousandfold, which fast_reciprocal is too rough for.
    const float weight = 1 / variance;
    BLAU_UNROLL
    for (uint32_t row = 0; row < size; ++row) {
      const float gain = -weight * shared[row];
      state_[row] = fma(gain, miss, state_[row]);
      per_q_over_p_[row] = fma(gain, miss_per_q_over_p, per_q_over_p_[row]);
      BLAU_UNROLL
      for (uint32_t place = 0; place <= row; ++place) {
        covariance_[row][place] = fma(gain, shared[place], covariance_[row][place]);
      }
    }
    chi2_ = {fma(weight * miss, miss, chi2_.at_trial), fma(weight * miss, miss_per_q_over_p, chi2_.half_slope),
             fma(weight * miss_per_q_over_p, miss_per_q_over_p, chi2_.weight)};
  }

  Vector state_, per_q_over_p_{};
  /// Only the lower triangle is used.
  std::array<Vector, size> covariance_;
  Chi2Parabola chi2_;
  float z_, q_over_p_;
};

}  // namespace blau
