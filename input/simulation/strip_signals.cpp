#include "input/simulation/strip_signals.hpp"

#include "input/simulation/sort_by_key.hpp"

namespace blau::simulated {

void spread_signal(std::vector<StripSignal>& signals, StripRow row, uint32_t particle, double centre, double half_width,
                   double size) {
  // Here channel k runs from k to k + 1.
  const double low = max(centre + 0.5 - half_width, 0.);
  const double high = min<double>(centre + 0.5 + half_width, row.count);
  if (!(low < high)) return;
  const double per_channel = size / (2 * half_width);
  for (auto channel = static_cast<uint32_t>(low); channel < high; ++channel) {
    const double share = per_channel * (min(high, channel + 1.) - max<double>(low, channel));
    if (share > 1) signals.push_back({row.first_channel + channel, particle, static_cast<float>(share)});
  }
}

std::vector<StripCluster> find_clusters(std::vector<StripSignal>& signals, uint32_t channels_per_chip,
                                        uint32_t max_width) {
  sort_by_key(signals, [](const StripSignal& signal) { return signal.channel; });
  std::vector<StripCluster> clusters;
  clusters.reserve(signals.size());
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
