#pragma once

// Goes over the events again and again, each time with the constants that the last pass gave, until those settle.

#include "host/alignment/solution.hpp"
#include "main/align/alignment_pass.hpp"

namespace blau {

/// It is whole on the first rank only.
struct Alignment {
  /// With the constants if they are significant, and else as they were given.
  GeometryFiles files;
  Solution solution;
  /// With the given geometry, and in the last pass.
  std::vector<TrackQuality::Figure> before, after;
  uint32_t passes = 0;
  uint64_t events = 0, long_tracks = 0, velo_tracks = 0, vertices = 0;
  std::vector<uint32_t> parts_without_hits;
  /// A message for each part of the input that could not be read.
  std::vector<std::string> damage;
};

/// Throws Error if the events are too few, or the constants do not settle within so many passes.
Alignment align(const RunRequest& request, uint32_t max_passes, Observer& observer);

}  // namespace blau
