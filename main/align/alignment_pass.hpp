#pragma once

// One pass of the alignment: the engine reconstructs the events, and its streams' threads add up the derivatives.

#include "main/align/track_quality.hpp"
#include "main/run/observer.hpp"
#include "main/run/run_request.hpp"

namespace blau {

struct PassSums {
  AlignmentSums equations;
  TrackQuality quality;

  static auto sums(auto& self) { return std::tie(self.equations, self.quality); }
};

/// The trigger's forward tracking, up to the pairs of tracks.
Sequence alignment_sequence();

/// The first rank gets the sums of all. Throws Error if the observer stops it.
PassSums sum_events(const RunRequest& request, const Sequence& sequence, EventSource& events, Workload workload,
                    const std::shared_ptr<const Geometry>& geometry, Observer& observer);

}  // namespace blau
