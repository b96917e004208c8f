#pragma once

// Least squares in which no value may be negative, by the active-set method of Lawson and Hanson.
//
// Each value is either free, or bound at zero. The free ones move towards their best fit, until they reach it or one of
// them meets zero and is bound. At the best fit, the bound value that would lower the chi2 fastest is set free.

#include "symmetric_matrix.hpp"

namespace blau::cms {

/// A change d of the values changes the chi2 by dᵀ curvature d - 2 dᵀ gradient.
template <int size>
struct Paraboloid {
  SymmetricMatrix<size> curvature;
  Vector<size> gradient{};
};

template <int size>
class NonNegativeFit {
public:
  BLAU_DEVICE const Vector<size>& values() const { return values_; }

  /// Goes on from the present values, about which the chi2 is given. False if it ran out of steps.
  BLAU_DEVICE bool minimise(Paraboloid<size> chi2) {
    constexpr int max_steps = 10 * size;
    if (free_ == 0 && !free_steepest(chi2.gradient)) return true;
    BLAU_NO_UNROLL
    for (int step = 0; step < max_steps; ++step) {
      if (move_free_values(chi2) && !free_steepest(chi2.gradient)) return true;
    }
    return false;
  }

private:
  BLAU_DEVICE bool is_free(int index) const { return (free_ >> index & 1) != 0; }

  /// False if no bound value would lower the chi2.
  BLAU_DEVICE bool free_steepest(const Vector<size>& gradient) {
    float steepest = 1e-11F;
    uint32_t chosen = 0;
    BLAU_UNROLL
    for (int index = 0; index < size; ++index) {
      const bool is_steeper = !is_free(index) && gradient[index] >= steepest;
      steepest = is_steeper ? gradient[index] : steepest;
      chosen = is_steeper ? 1U << index : chosen;
    }
    free_ |= chosen;
    return chosen != 0;
  }

  /// False if a value met zero on the way.
  BLAU_DEVICE bool move_free_values(Paraboloid<size>& chi2) {
    const Vector<size> way = FactoredMatrix<size>(chi2.curvature, free_).solve(chi2.gradient);
    float fraction = 1;
    uint32_t blocked = 0;
    BLAU_UNROLL
    for (int index = 0; index < size; ++index) {
      if (fma(fraction, way[index], values_[index]) >= 0) continue;
      fraction = values_[index] / -way[index];
      blocked = 1U << index;
    }
    BLAU_UNROLL
    for (int index = 0; index < size; ++index) {
      const float change = fraction * way[index];
      values_[index] = (blocked >> index & 1) != 0 ? 0 : max(0.F, values_[index] + change);
      BLAU_UNROLL
      for (int row = 0; row < size; ++row)
        chi2.gradient[row] = fma(-change, chi2.curvature(row, index), chi2.gradient[row]);
    }
    // At their best fit the free values have no gradient. What rounding leaves there could bind a value as soon as it
    // is set free, again and again.
    BLAU_UNROLL
    for (int index = 0; index < size; ++index)
      chi2.gradient[index] = blocked == 0 && is_free(index) ? 0 : chi2.gradient[index];
    free_ &= ~blocked;
    return blocked == 0;
  }

  Vector<size> values_{};
  uint32_t free_ = 0;
};

}  // namespace blau::cms
