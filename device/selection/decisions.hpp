#pragma once

// What the selection hands to the host.

#include "device/event/candidates.hpp"
#include "device/selection/menu_program.hpp"

namespace blau {

/// Bit n % 32 of row n / 32 says that line n fired. An event that fired none has no rows.
struct Decisions : Table<uint32_t> {
  static constexpr TableInfo info{.name = "decisions", .typical_rows = 8, .max_rows = max_lines / 32};
};

struct alignas(8) ReportedLine {
  uint16_t line;
  /// Its rows of ReportedCandidates.
  uint16_t reported;
  /// How many passed its cut. The event counts as one.
  uint32_t passed;
};

/// One row for each line that fired, by type of candidate and then in the menu's order.
struct ReportedLines : Table<ReportedLine> {
  static constexpr TableInfo info{.name = "reported_lines", .typical_rows = 8, .max_rows = max_lines};
};

/// Or a photon, which has only a key, a position and an energy.
struct ReportedTrack {
  /// The same whenever the event reports this track, and different for any other.
  uint32_t key;
  /// Its rows of ReportedIds.
  uint32_t id_count;
  TrackState state;
  float q_over_p;
  float chi2;
  uint32_t degrees_of_freedom;
  /// 0 for a track.
  float photon_energy;
};

/// A track or a photon, or all those that a pair or a combination is made of. Photons have no vertex.
struct alignas(16) ReportedCandidate {
  uint32_t track_count;
  std::array<ReportedTrack, max_parts> tracks;
  Vector3 position;
  float vertex_chi2;
};

/// Those of one reported line after another.
struct ReportedCandidates : Table<ReportedCandidate> {
  static constexpr TableInfo info{.name = "reported_candidates", .typical_rows = 8, .max_rows = 128};
};

/// The LHCb IDs of the hits of one reported track after another.
struct ReportedIds : Table<uint32_t> {
  static constexpr TableInfo info{.name = "reported_ids", .typical_rows = 400, .max_rows = 16384};
};

}  // namespace blau
