#include "input/simulation/strip_signals.hpp"

#include <algorithm>
#include <tuple>

namespace blau::simulated {

void spread_signal(std::vector<StripSignal>& signals, StripRow row, uint32_t particle, double centre, double half_width,
                   double size) {
  // Here channel k runs from k to k + 1.
  const double low = max(centre + 0.5 - half_width, 0.);
  const double high = min<double>(centre + 0.5 + half_width, row.count);
  if (!(low < high)) return;
  for (auto channel = static_cast<uint32_t>(low); channel < high; ++channel) {
    const double share = size * (min(high, channel + 1.) - max<double>(low, channel)) / (2 * half_width);
    if (share > 1) signals.push_back({row.first_channel + channel, particle, static_cast<float>(share)});
  }
}

std::vector<StripCluster> find_clusters(std::vector<StripSignal>& signals, uint32_t channels_per_chip,
                                        uint32_t max_width) {
  std::sort(signals.begin(), signals.end(), [](const StripSignal& a, const StripSignal& b) {
    return std::tie(a.channel, a.particle, a.size) < std::tie(b.channel, b.particle, b.size);
  });
  std::vector<StripCluster> clusters;
  for (auto begin = signals.begin(), end = begin; begin != signals.end(); begin = end) {
    const uint32_t first = begin->channel;
    const uint32_t limit = min(first + max_width, (first / channels_per_chip + 1) * channels_per_chip);
    uint32_t last = first;
    double sum = 0, moment = 0;
    for (; end != signals.end() && end->channel <= last + 1 && end->channel < limit; ++end) {
      last = end->channel;
      sum += end->size;
      moment += static_cast<double>(end->size) * (last - first);
    }
    clusters.push_back({first, last - first + 1, moment / sum, {begin, end}});
  }
  return clusters;
}

}  // namespace blau::simulated
