#pragma once

#include <span>
#include <vector>

#include "input/simulation/crossing.hpp"

namespace blau::simulated {

/// The signal that one particle leaves in one channel of a row: a UT strip or a SciFi cell.
struct StripSignal {
  uint32_t channel;
  uint32_t particle;
  /// In units of the channel's threshold.
  float size;
};

/// A row of channels that lie side by side.
struct StripRow {
  uint32_t first_channel;
  uint32_t count;
};

/// Spreads `size` evenly over centre - half_width to centre + half_width, in channels from the middle of the row's
/// first. What falls off the row, or stays below threshold, is lost.
void spread_signal(std::vector<StripSignal>& signals, StripRow row, uint32_t particle, double centre, double half_width,
                   double size);

struct StripCluster {
  uint32_t first_channel;
  uint32_t width;
  /// The mean weighted by signal, in channels from the first.
  double centre;
  std::span<const StripSignal> signals;
};

/// Sorts the signals, and joins neighbours. A cluster ends at each multiple of `channels_per_chip`, or at `max_width`.
std::vector<StripCluster> find_clusters(std::vector<StripSignal>& signals, uint32_t channels_per_chip,
                                        uint32_t max_width);

}  // namespace blau::simulated
