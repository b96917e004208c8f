#pragma once

// The tables that the steps of the forward tracking hand on.

#include "device/event/tracks.hpp"
#include "device/tracking/forward_model.hpp"

namespace blau {

/// The paths that a VELO track may take through the SciFi, and the range of shifts to try.
struct ForwardSearch {
  static constexpr uint16_t no_ut_track = 0xFFFF;

  ForwardLine line;
  Bend<ShiftSeries> bend;
  /// The search goes `shift_range` to either side.
  float middle_shift, shift_range;
  uint16_t velo_track, ut_track;
  /// The halves of the layers to look in: 0 below y = 0, and 1 above.
  uint16_t first_half, last_half;
  /// For the score.
  float prior_log_odds, ut_q_over_p;

  BLAU_DEVICE bool has_ut() const { return ut_track != no_ut_track; }

  /// In the magnet.
  BLAU_DEVICE float q_over_p(float shift) const { return shift * fast_reciprocal(bend.stiffness.per_shift(shift)); }

  BLAU_DEVICE SciFiPath path(float shift, float dzdy) const {
    const float tx = fma(shift, bend.tx.per_shift(shift), line.tx);
    const float y = fma(shift, bend.y.per_shift(shift), line.y);
    const float ty = fma(shift, bend.ty.per_shift(shift), line.ty);
    const float x_square = bend.x_square.at(shift);
    // At this height the layers stand further along z, by `lean`.
    const float lean = dzdy * y;
    return {fma(tx, lean, line.x + shift),
            fma(2 * x_square, lean, fma(dzdy * ty, tx, tx)),
            x_square,
            bend.x_cube.at(shift),
            fma(ty, lean, y),
            ty,
            bend.y_square.at(shift)};
  }
};

/// Those that look in both halves come last.
struct ForwardSearches : Table<ForwardSearch> {
  static constexpr TableInfo info{.name = "forward_searches", .typical_rows = 240, .max_rows = max_velo_tracks};
};

/// A path that passes near a hit in most layers.
struct ForwardSeed {
  uint32_t search;
  float shift;
};

inline constexpr uint32_t max_forward_seeds = 65535;

/// In the order of their searches.
struct ForwardSeeds : Table<ForwardSeed> {
  static constexpr TableInfo info{.name = "forward_seeds", .typical_rows = 250, .max_rows = max_forward_seeds};
};

/// A seed with its hits, fitted.
struct ForwardCandidate {
  std::array<uint16_t, SciFiGeometry::layer_count> hits;
  /// In the magnet.
  float q_over_p;
  TrackState end_state;
  /// The logarithm of the odds that it is a real track.
  float score;
};

/// One row for each seed.
struct ForwardCandidates : Table<ForwardCandidate> {
  static constexpr TableInfo info{.name = "forward_candidates", .typical_rows = 250, .max_rows = max_forward_seeds};
};

}  // namespace blau
