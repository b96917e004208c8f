#include "host/alignment/hits_near_tracks.hpp"

#include <numeric>

#include "stream/math.hpp"

namespace blau {

void HitsNearTracks::add(double residual) {
  const double place = (residual + reach) / bin_width;
  if (place >= 0 && place < bins) ++counts_[static_cast<size_t>(place)];
}

std::optional<double> HitsNearTracks::peak() const {
  constexpr size_t peak_bins = 3;
  constexpr double least_errors = 6;
  const auto count_from = [&](size_t first) { return std::reduce(&counts_[first], &counts_[first] + peak_bins); };
  size_t best = 0;
  for (size_t first = 1; first + peak_bins <= bins; ++first) best = count_from(first) > count_from(best) ? first : best;

  const auto in_peak = static_cast<double>(count_from(best));
  const double by_chance = static_cast<double>(std::reduce(counts_.begin(), counts_.end())) * peak_bins / bins;
  if (in_peak < by_chance + least_errors * sqrt(by_chance + 1)) return std::nullopt;
  double moment = 0;
  for (size_t bin = best; bin < best + peak_bins; ++bin) moment += (bin + 0.5) * static_cast<double>(counts_[bin]);
  return moment / in_peak * bin_width - reach;
}

}  // namespace blau
