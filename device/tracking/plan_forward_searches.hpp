#pragma once

// The first step of the forward tracking. For each VELO track that is worth following, it works out the paths that the
// track may take through the SciFi, and the range of them to search. UT hits help twice: their rough momentum narrows
// the range, and their position shows how the track has scattered so far. A track without them is tried with both
// charges, but only at high momentum.

#include "device/event/units.hpp"
#include "device/tracking/forward_search.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct PlanForwardSearches : Algorithm {
  static constexpr const char* name = "plan_forward_searches";
  static constexpr const char* purpose = "Says where in the SciFi to look for each VELO track";
  static constexpr uint32_t threads = 64;
  static constexpr uint32_t groups_per_multiprocessor = 12;
  static constexpr uint32_t scratch_bytes = 4 << 10;

  Input<VeloBeamStates> beam_states;
  Input<VeloEndStates> end_states;
  OptionalInput<UtTracks> ut_tracks;
  Condition<ForwardModel> model;
  Output<ForwardSearches> searches;

  Parameter<float> min_p{"min_p", 1.5F * GeV, "MeV", "the lowest momentum to try with UT hits", 1.5F * GeV, 1e6F};
  Parameter<float> min_p_without_ut{"min_p_without_ut", 4.5F * GeV, "MeV", "the lowest momentum to try without UT hits",
                                    1.5F * GeV,         1e6F};
  Parameter<float> min_pt_without_ut{
      "min_pt_without_ut", 150 * MeV, "MeV", "the lowest transverse momentum to try without UT hits", 0, 1e6F};
  Parameter<float> ut_window{"ut_window", 1.8F, "", "the factor by which the UT's momentum may be wrong", 1, 100};

  /// Added to each side of the UT's window, for tracks too stiff for it to measure.
  static constexpr float ut_q_over_p_margin = 1 / (50 * GeV);
  /// Tracks nearer to y = 0 than this may have hits in either half, since the stereo modules overlap it.
  static constexpr float half_margin = 25 * mm;
  /// A flatter track stays in the beam pipe.
  static constexpr float min_slope = 0.008F;

  struct Work {
    Span<uint16_t> ut_track_of;
    /// The VELO tracks to follow.
    Span<uint16_t> chosen;
  };

  BLAU_DEVICE bool reaches_scifi(const TrackState& state) const {
    return abs(state.x_at(model->magnet_z)) < ForwardModel::max_x_slope * model->magnet_z &&
           abs(state.y_at(model->scifi_z)) < model->half_height &&
           square(state.tx) + square(state.ty) > square(min_slope);
  }

  BLAU_DEVICE bool needs_both_halves(const TrackState& state) const {
    return abs(state.y_at(model->scifi_z)) < half_margin;
  }

  BLAU_DEVICE ForwardLine straight_line(const TrackState& velo) const {
    return {velo.x_at(model->scifi_z), velo.tx, velo.y_at(model->scifi_z), velo.ty};
  }

  /// The model knows how much of the offset in x is the field's doing.
  BLAU_DEVICE ForwardLine line_through_ut(const TrackState& velo, const UtTrack& ut) const {
    const MagnetCrossing& crossing = model->crossings[1];
    const float scattering = model->ut_offset.at(ut.q_over_p);
    const float trust_in_y = scattering * fast_reciprocal(scattering + model->ut_y_variance);
    const float x_offset = ut.state.x_at(model->ut_z) - velo.x_at(model->ut_z);
    const float y_offset = (ut.state.y_at(model->ut_z) - velo.y_at(model->ut_z)) * trust_in_y;
    const ForwardLine line = straight_line(velo);
    return {
        fma(x_offset, crossing.position_per_ut_offset, line.x), fma(x_offset, crossing.slope_per_ut_offset, line.tx),
        fma(y_offset, crossing.position_per_ut_offset, line.y), fma(y_offset, crossing.slope_per_ut_offset, line.ty)};
  }

  BLAU_DEVICE Bend<ShiftSeries> bend_of(const ForwardSearch& search) const {
    const MagnetDirection direction = model->direction_of(search.line);
    const Bend<SeriesByDirection>& bend = model->crossings[search.has_ut() ? 1 : 0].bend;
    return {bend.tx.like_x(direction),       bend.x_square.like_x(direction), bend.x_cube.like_x(direction),
            bend.y.like_y(direction),        bend.ty.like_y(direction),       bend.y_square.like_y(direction),
            bend.stiffness.like_x(direction)};
  }

  struct Range {
    float low, high;
  };

  /// Of q/p.
  BLAU_DEVICE Range range_with_ut(float q_over_p) const {
    const float limit = fast_reciprocal(min_p);
    const float larger = q_over_p * ut_window, smaller = q_over_p * fast_reciprocal(ut_window);
    return {clamp(min(larger, smaller) - ut_q_over_p_margin, -limit, limit),
            clamp(max(larger, smaller) + ut_q_over_p_margin, -limit, limit)};
  }

  BLAU_DEVICE Range range_without_ut(const TrackState& velo) const {
    const float slope = sqrt(square(velo.tx) + square(velo.ty));
    const float limit = slope * fast_reciprocal(max(min_p_without_ut * slope, *min_pt_without_ut));
    return {-limit, limit};
  }

  BLAU_DEVICE ForwardSearch plan(uint16_t velo_track, const TrackState& velo, uint16_t ut_track,
                                 const Rows<UtTrack>& ut) const {
    ForwardSearch search{.velo_track = velo_track, .ut_track = ut_track};
    search.line = search.has_ut() ? line_through_ut(velo, ut[ut_track]) : straight_line(velo);
    search.bend = bend_of(search);

    const Range range = search.has_ut() ? range_with_ut(ut[ut_track].q_over_p) : range_without_ut(velo);
    const auto shift_of = [&](float q_over_p) {
      const float widest = model->half_width;
      const float guess = clamp(q_over_p * search.bend.stiffness.per_shift(0), -widest, widest);
      return clamp(q_over_p * search.bend.stiffness.per_shift(guess), -widest - search.line.x, widest - search.line.x);
    };
    search.middle_shift = (shift_of(range.low) + shift_of(range.high)) / 2;
    search.shift_range = abs(shift_of(range.low) - shift_of(range.high)) / 2;

    const uint16_t half = search.line.y > 0 ? 1 : 0;
    search.first_half = needs_both_halves(velo) ? 0 : half;
    search.last_half = needs_both_halves(velo) ? 1 : half;
    return search;
  }

  BLAU_DEVICE void run(auto& group) const {
    if (model->has_field == 0) return;
    const auto at_beam = beam_states.of(group);
    const auto states = end_states.of(group);
    const auto ut = ut_tracks.of(group);
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint16_t>(states.size()), scratch.take<uint16_t>(states.size())};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.fill(work.ut_track_of, ForwardSearch::no_ut_track);
      group.for_each(ut.size(), [&](uint32_t track) { work.ut_track_of[ut[track].velo_track] = track; });

      // The few tracks that need both halves come last, so that they slow down few warps.
      uint32_t count = 0;
      for (const bool both_halves : {false, true}) {
        const auto is_next = [&](uint32_t track) {
          return at_beam[track].is_backward == 0 && reaches_scifi(states[track]) &&
                 needs_both_halves(states[track]) == both_halves;
        };
        count += group.append(states.size(), is_next,
                              [&](uint32_t track, uint32_t slot) { work.chosen[count + slot] = track; });
      }

      const auto planned = searches.claim(group, count);
      if (!planned) return;
      group.for_each(count, [&](uint32_t search) {
        const uint16_t track = work.chosen[search];
        planned.set(search, plan(track, states[track], work.ut_track_of[track], ut));
      });
    });
  }
};

}  // namespace blau
