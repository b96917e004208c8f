#pragma once

// What one event adds to the alignment's sums: its tracks, the vertices that they share, and its decays.

#include "host/alignment/track_path.hpp"

namespace blau {

/// A measurement less what the track's other hits predict, in mm.
struct HitResidual {
  uint32_t part;
  float residual;
};

/// What it saw on the way, for a report.
struct EventFindings {
  /// Of the stiff long tracks.
  std::vector<HitResidual> residuals;
  std::vector<DecayCandidate> decays;
};

/// The tables to keep for add_event.
std::vector<std::string> alignment_tables();

EventFindings add_event(AlignmentSums& sums, const AlignedDetector& detector, const Results& results, uint32_t event);

}  // namespace blau
