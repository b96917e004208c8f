#include "checker/statistics.hpp"

#include <algorithm>

#include "stream/math.hpp"

namespace blau {
namespace {

constexpr double one_sigma_share = 0.682689;

}  // namespace

double Ratio::value() const {
  return denominator == 0 ? 0 : static_cast<double>(numerator) / static_cast<double>(denominator);
}

double Ratio::uncertainty() const {
  const double share = std::min(value(), 1.0);
  const auto trials = static_cast<double>(denominator);
  return sqrt(trials * share * (1 - share) + 0.25) / (trials + 1);
}

void Residuals::add(float residual) {
  // Keeps 9 of the 23 bits of the mantissa.
  constexpr uint32_t dropped_bits = (1U << 14) - 1;
  constexpr float very_large = 1e9F;
  const auto bits = bit_cast<uint32_t>(is_finite(residual) ? residual : very_large);
  ++bins_[bit_cast<float>((bits & ~dropped_bits) | dropped_bits / 2)];
  ++entries_;
}

double Residuals::median_uncertainty() const {
  return resolution() * sqrt(pi / 2 / static_cast<double>(std::max<uint64_t>(entries_, 1)));
}

double Residuals::mean() const {
  double sum = 0;
  for (const auto& [middle, count] : bins_) sum += middle * static_cast<double>(count);
  return sum / static_cast<double>(std::max<uint64_t>(entries_, 1));
}

double Residuals::mean_uncertainty() const {
  const double centre = mean();
  double sum = 0;
  for (const auto& [middle, count] : bins_) sum += square(middle - centre) * static_cast<double>(count);
  return sqrt(sum) / static_cast<double>(std::max<uint64_t>(entries_, 1));
}

double Residuals::resolution() const { return half_width(one_sigma_share); }

double Residuals::resolution_uncertainty() const {
  // The share of entries within the true width is binomial, whatever the shape of the distribution.
  const auto trials = static_cast<double>(std::max<uint64_t>(entries_, 1));
  const double spread = sqrt(one_sigma_share * (1 - one_sigma_share) / trials);
  const double measured = (half_width(one_sigma_share + spread) - half_width(one_sigma_share - spread)) / 2;
  // Few entries can lie close by chance, so it is never taken as less than that of a Gaussian's σ.
  return std::max(measured, resolution() / sqrt(2 * trials));
}

double Residuals::half_width(double share) const { return (quantile(0.5 + share / 2) - quantile(0.5 - share / 2)) / 2; }

double Residuals::quantile(double share) const {
  uint64_t below = 0;
  for (const auto& [middle, count] : bins_) {
    below += count;
    if (below == entries_ || static_cast<double>(below) >= share * static_cast<double>(entries_)) return middle;
  }
  return 0;
}

}  // namespace blau
