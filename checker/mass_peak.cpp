#include "checker/mass_peak.hpp"

#include <numeric>

#include "stream/math.hpp"

namespace blau {
namespace {

using Curve = std::vector<double>;

double overlap(const Curve& one, const Curve& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

/// Values in the middles of the bins, which are 1 wide.
Curve curve_of(size_t bins, auto&& value) {
  Curve curve(bins);
  for (size_t bin = 0; bin < bins; ++bin) curve[bin] = value(static_cast<double>(bin) + 0.5);
  return curve;
}

/// What is left after the best fit of some orthogonal curves.
Curve without(Curve curve, const std::vector<Curve>& basis) {
  for (const Curve& part : basis) {
    const double size = overlap(curve, part) / overlap(part, part);
    for (size_t bin = 0; bin < curve.size(); ++bin) curve[bin] -= size * part[bin];
  }
  return curve;
}

std::vector<Curve> parabolas(size_t bins) {
  std::vector<Curve> basis;
  for (const int power : {0, 1, 2}) {
    basis.push_back(without(curve_of(bins, [&](double x) { return std::pow(x, power); }), basis));
  }
  return basis;
}

/// A peak of unit area, in bins.
struct Gaussian {
  double mean = 0, width = 1;

  double operator()(double x) const { return std::exp(-square((x - mean) / width) / 2) / (width * sqrt(2. * pi)); }
};

/// The one that takes the most from the sum of squares. A search of a grid needs no starting point.
Gaussian best_peak(const Curve& counts, const std::vector<Curve>& background) {
  constexpr int mean_steps = 400, width_steps = 20;
  const auto bins = static_cast<double>(counts.size());
  Gaussian best;
  double best_gain = 0;
  for (int width_step = 0; width_step <= width_steps; ++width_step) {
    for (int mean_step = 0; mean_step <= mean_steps; ++mean_step) {
      const Gaussian peak{bins * (0.25 + 0.5 * mean_step / mean_steps),
                          bins * (0.025 + 0.1 * width_step / width_steps)};
      const Curve shape = without(curve_of(counts.size(), peak), background);
      const double gain = overlap(shape, counts) / sqrt(overlap(shape, shape));
      if (gain <= best_gain) continue;
      best_gain = gain;
      best = peak;
    }
  }
  return best;
}

/// The standard deviation of the fitted size of a shape, if the counts are Poisson.
double size_uncertainty(const Curve& shape, const Curve& counts) {
  double variance = 0;
  for (size_t bin = 0; bin < shape.size(); ++bin) variance += square(shape[bin]) * max(counts[bin], 1.);
  return sqrt(variance) / overlap(shape, shape);
}

}  // namespace

std::optional<MassPeak::Fit> MassPeak::fit() const {
  const Curve counts(histogram_.counts().begin(), histogram_.counts().end());
  const std::vector<Curve> background = parabolas(bins);
  const Gaussian peak = best_peak(counts, background);
  const Curve shape = without(curve_of(bins, peak), background);
  const double signal = overlap(shape, counts) / overlap(shape, shape);
  if (signal < 5 * size_uncertainty(shape, counts)) return std::nullopt;

  // How the counts change with the mean and with the width.
  const auto pull = [&](double x) { return (x - peak.mean) / peak.width; };
  const Curve shift = curve_of(bins, [&](double x) { return signal * peak(x) * pull(x) / peak.width; });
  const Curve spread = curve_of(bins, [&](double x) { return signal * peak(x) * (square(pull(x)) - 1) / peak.width; });
  const auto uncertainty = [&](const Curve& change) {
    return bin_width_ * size_uncertainty(without(without(change, background), {shape}), counts);
  };
  return Fit{histogram_.edge(0) + bin_width_ * peak.mean, uncertainty(shift), bin_width_ * peak.width,
             uncertainty(spread), signal};
}

}  // namespace blau
