#pragma once

#include <map>

#include "host/run/sums.hpp"

/// Sums in integers, so that no result depends on the order of events or on how threads share them.
namespace blau {

struct Ratio {
  uint64_t numerator = 0, denominator = 0;

  void count(bool passes) {
    numerator += passes ? 1 : 0;
    ++denominator;
  }
  static auto sums(auto& self) { return std::tie(self.numerator, self.denominator); }

  /// 0 if nothing was counted.
  double value() const;
  /// Half of Wilson's 68% interval, which does not vanish at 0 or 1.
  double uncertainty() const;
};

/// The mean of fractions, each rounded down to a multiple of 2^-24.
class MeanFraction {
public:
  /// A fraction of nothing is left out.
  void add(uint64_t part, uint64_t whole) {
    if (whole > 0) add_to(sum_, {part * one / whole, one});
  }
  static auto sums(auto& self) { return std::tie(self.sum_); }
  double value() const { return sum_.value(); }

private:
  static constexpr uint64_t one = uint64_t{1} << 24;
  Ratio sum_;
};

/// The distribution of a measured value about the truth, in bins 0.2% wide at any scale.
class Residuals {
public:
  /// What is not a finite number counts as a very large residual.
  void add(float residual);
  static auto sums(auto& self) { return std::tie(self.bins_, self.entries_); }

  uint64_t entries() const { return entries_; }
  double median() const { return quantile(0.5); }
  /// That of a Gaussian's median.
  double median_uncertainty() const;
  double mean() const;
  double mean_uncertainty() const;
  /// Half the width of the central 68.3%: σ for a Gaussian, and little moved by tails.
  double resolution() const;
  double resolution_uncertainty() const;

private:
  double quantile(double share) const;
  double half_width(double share) const;

  /// By the middle of the bin.
  std::map<float, uint64_t> bins_;
  uint64_t entries_ = 0;
};

}  // namespace blau
