#pragma once

// The tables that the steps of the forward tracking hand on.

#include "device/event/tracks.hpp"
#include "device/tracking/forward_model.hpp"

namespace blau {

BLAU_DEVICE ForwardLine straight_line(const ForwardModel& model, const TrackState& velo) {
  return {velo.x_at(model.scifi_z), velo.tx, velo.y_at(model.scifi_z), velo.ty};
}

/// The model knows how much of the offset in x is the field's doing.
BLAU_DEVICE ForwardLine line_through_ut(const ForwardModel& model, const TrackState& velo, const UtTrack& ut) {
  const MagnetCrossing& crossing = model.crossings[1];
  const float scattering = model.ut_offset.at(ut.q_over_p);
  const float trust_in_y = scattering * fast_reciprocal(scattering + model.ut_y_variance);
  const float x_offset = ut.state.x_at(model.ut_z) - velo.x_at(model.ut_z);
  const float y_offset = (ut.state.y_at(model.ut_z) - velo.y_at(model.ut_z)) * trust_in_y;
  const ForwardLine line = straight_line(model, velo);
  return {fma(x_offset, crossing.position_per_ut_offset, line.x), fma(x_offset, crossing.slope_per_ut_offset, line.tx),
          fma(y_offset, crossing.position_per_ut_offset, line.y), fma(y_offset, crossing.slope_per_ut_offset, line.ty)};
}

BLAU_DEVICE TrackState end_state(const ForwardModel& model, const SciFiPath& path) {
  const float dz = model.layers.back().dz;
  const float y = path.y_at(dz);
  return {path.x_at(dz), y, fma(model.dzdy, y, model.scifi_z + dz), path.tx_at(dz), path.ty_at(dz)};
}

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
  float ut_q_over_p;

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
  static constexpr TableInfo info{.name = "forward_seeds", .typical_rows = 600, .max_rows = max_forward_seeds};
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
  static constexpr TableInfo info{.name = "forward_candidates", .typical_rows = 600, .max_rows = max_forward_seeds};
};

BLAU_DEVICE LongTrack make_long_track(const ForwardModel& model, const ForwardCandidate& candidate,
                                      const ForwardSearch& search, const Rows<UtTrack>& ut) {
  // No track is given a higher momentum, so that none has an infinite one.
  constexpr float max_p = 5000 * GeV;
  constexpr std::array<uint16_t, 4> no_ut_hits{no_hit, no_hit, no_hit, no_hit};
  const float in_magnet = max(abs(candidate.q_over_p), 1 / max_p);
  const float at_origin = in_magnet * fast_reciprocal(fma(in_magnet, model.energy_loss, 1.F));
  return {.velo_track = search.velo_track,
          .ut_hits = search.has_ut() ? ut[search.ut_track].hits : no_ut_hits,
          .scifi_hits = candidate.hits,
          .q_over_p = copy_sign(at_origin, candidate.q_over_p),
          .end_state = candidate.end_state,
          .score = candidate.score};
}

}  // namespace blau
