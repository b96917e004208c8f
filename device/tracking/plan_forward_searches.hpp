#pragma once

// The first step of the forward tracking. For each VELO track that is worth following, it works out the paths that the
// track may take through the SciFi, and the range of them to search. UT hits help twice: their rough momentum narrows
// the range, and their position shows how the track has scattered so far. A track without them is tried with both
// charges, but only at high momentum.

#include "device/event/units.hpp"
#include "device/tracking/forward_score.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct PlanForwardSearches : Algorithm {
  static constexpr const char* name = "plan_forward_searches";
  static constexpr const char* purpose = "Says where in the SciFi to look for each VELO track";
  static constexpr uint32_t threads = 64;
  static constexpr uint32_t groups_per_multiprocessor = 12;
  static constexpr uint32_t scratch_bytes = 8 << 10;

  Input<VeloTracks> velo_tracks;
  Input<VeloBeamStates> beam_states;
  Input<VeloEndStates> end_states;
  OptionalInput<UtTracks> ut_tracks;
  Condition<ForwardModel> model;
  Output<ForwardSearches> searches;

  Parameter<float> min_p{"min_p", 1.5F * GeV, "MeV", "the lowest momentum to try", ForwardModel::min_p, 1e6F};
  Parameter<float> ut_window{"ut_window", 1.7F, "", "the factor by which the UT's momentum may be wrong", 1, 100};
  Parameter<float> min_p_without_ut{
      "min_p_without_ut", 4.5F * GeV, "MeV", "the lowest momentum to try in an event without UT tracks", 0, 1e6F};
  Parameter<float> min_p_beside_ut{
      "min_p_beside_ut", 9 * GeV, "MeV", "the lowest momentum to try for a track that the UT has not found", 0, 1e6F};
  Parameter<float> min_pt_missed_by_ut{"min_pt_missed_by_ut",
                                       1 * GeV,
                                       "MeV",
                                       "the lowest pT to try for a track that crosses the UT, but was not found there",
                                       0,
                                       1e6F};
  Parameter<float> min_prior{"min_prior", -4.2F, "", "the lowest prior log odds with which a VELO track is followed",
                             -50,         50};

  /// Added to each side of the UT's window, for tracks too stiff for it to measure.
  static constexpr float ut_q_over_p_margin = 1 / (50 * GeV);
  /// Tracks nearer to y = 0 than this may have hits in either half, since the stereo modules overlap it.
  static constexpr float half_margin = 25 * mm;

  struct Work {
    Span<uint16_t> ut_track_of;
    /// The VELO tracks to follow.
    Span<uint16_t> chosen;
    Span<float> prior;
  };

  /// A rough guess at the logarithm of the odds that a track gets through the magnet. Short and rough VELO tracks are
  /// mostly soft, or point badly.
  BLAU_DEVICE static float prior_log_odds(const VeloTrack& velo, float velo_chi2, UtEvidence ut) {
    const auto hits = static_cast<float>(velo.hit_count);
    const float from_velo = -6 * fast_reciprocal(hits) - 0.6F * log(fma(velo_chi2, fast_reciprocal(2 * hits - 4), 1));
    if (ut == UtEvidence::found) return from_velo + 1.8F;
    if (ut == UtEvidence::missed) return from_velo - 2.9F;
    return ut == UtEvidence::in_hole ? from_velo : from_velo - 0.3F;
  }

  BLAU_DEVICE bool needs_both_halves(const TrackState& state) const {
    return abs(state.y_at(model->scifi_z)) < half_margin;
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

  BLAU_DEVICE Range range_without_ut(const TrackState& velo, UtEvidence evidence) const {
    float lowest = max(*min_p, evidence == UtEvidence::absent ? *min_p_without_ut : *min_p_beside_ut);
    if (evidence == UtEvidence::missed) lowest = max(lowest, min_pt_missed_by_ut / sqrt(velo.squared_slope()));
    return {-fast_reciprocal(lowest), fast_reciprocal(lowest)};
  }

  BLAU_DEVICE ForwardSearch plan(uint16_t velo_track, const TrackState& velo, uint16_t ut_track,
                                 const Rows<UtTrack>& ut) const {
    ForwardSearch search{.velo_track = velo_track, .ut_track = ut_track};
    search.line = search.has_ut() ? line_through_ut(*model, velo, ut[ut_track]) : straight_line(*model, velo);
    search.ut_q_over_p = search.has_ut() ? ut[ut_track].q_over_p : 0;
    search.bend = model->bend_of(search.line, search.has_ut());

    const Range range = search.has_ut() ? range_with_ut(search.ut_q_over_p)
                                        : range_without_ut(velo, evidence_of(*model, velo, ut_track, ut));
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
    const auto tracks = velo_tracks.of(group);
    const auto at_beam = beam_states.of(group);
    const auto states = end_states.of(group);
    const auto ut = ut_tracks.of(group);
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint16_t>(states.size()), scratch.take<uint16_t>(states.size()),
                  scratch.take<float>(states.size())};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.fill(work.ut_track_of, ForwardSearch::no_ut_track);
      group.for_each(ut.size(), [&](uint32_t track) { work.ut_track_of[ut[track].velo_track] = track; });
      group.for_each(states.size(), [&](uint32_t track) {
        const UtEvidence evidence = evidence_of(*model, states[track], work.ut_track_of[track], ut);
        const bool goes_on = at_beam[track].is_backward == 0 && model->reaches_scifi(states[track]);
        work.prior[track] = goes_on ? prior_log_odds(tracks[track], at_beam[track].chi2, evidence) : -infinity;
      });

      uint32_t count = 0;
      for (const bool both_halves : {false, true}) {
        const auto is_next = [&](uint32_t track) {
          return work.prior[track] >= min_prior && needs_both_halves(states[track]) == both_halves;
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
