#pragma once

// In each pass of the alignment the engine reconstructs the events, and its streams' threads add up the derivatives.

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

/// Holds the memory for all passes, since a GPU's is slow to reserve.
class AlignmentPasses {
public:
  /// `events` are this rank's.
  AlignmentPasses(const RunRequest& request, const Sequence& sequence, const std::shared_ptr<const Geometry>& geometry,
                  uint64_t events);

  /// The first rank gets the sums of all. Throws Error if the observer stops it.
  PassSums sum(EventSource& events, const std::shared_ptr<const Geometry>& geometry, Observer& observer);

private:
  Ranks& ranks_;
  std::vector<std::unique_ptr<Engine>> engines_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace blau
