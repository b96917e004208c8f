#pragma once

// Joins SciFi seeds to the VELO tracks that no long track has yet.
//
// The two halves of a track meet in the middle of the magnet, which picks a few partners for each seed. If the
// partner has UT hits, the match is tried with and without them, since they may be wrong. A seed and a VELO track that
// are each other's best make a long track.

#include "device/seeding/seed_match.hpp"
#include "device/tracking/score_cut.hpp"
#include "stream/algorithm.hpp"
#include "stream/tasks.hpp"

namespace blau {

struct MatchSciFiSeeds : Algorithm {
  static constexpr const char* name = "match_scifi_seeds";
  static constexpr const char* purpose = "Adds to the long tracks those that a SciFi seed and a free VELO track make";
  static constexpr uint32_t threads = 128;
  static constexpr uint32_t scratch_bytes = 24 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 6;

  Input<VeloTracks> velo_tracks;
  Input<VeloBeamStates> beam_states;
  Input<VeloEndStates> end_states;
  OptionalInput<UtTracks> ut_tracks;
  Input<SciFiSeeds> seeds;
  OptionalInput<LongTracks> earlier_tracks;
  Condition<ForwardModel> model;
  Condition<MatchScore> network;
  Output<LongTracks> long_tracks;
  Output<UnmatchedSeeds> unmatched_seeds;

  ScoreCut score_cut;
  Parameter<float> sure_score{
      "sure_score", 0.25F, "", "a seed whose match scores less is tried as a downstream track too", -50, 50};
  Parameter<uint32_t> max_trials{"max_trials", 48, "", "the most matches that are tried for one seed", 1, 200};
  Counter crowded{"matching_crowded", "a SciFi seed had more than max_trials matches to try"};

  static constexpr uint32_t none = ~0U;

  struct alignas(4) Task {
    uint16_t seed, trial;
  };

  struct Work {
    /// For each VELO track.
    Span<uint16_t> ut_track_of;
    Span<uint8_t> is_taken;
    Span<Partner> partners;
    /// The rank of the best match, with the other half's number in its low bits.
    Span<uint32_t> best_of_partner, best_of_seed;
    /// Each seed has room for max_trials. A trial is twice a partner's number, and one more to use its UT hits.
    Span<uint16_t> trials;
    Span<uint16_t> trial_counts;
    Span<Task> tasks;
  };

  struct Upstream : UpstreamTracks {
    bool has_long_tracks;
  };

  BLAU_DEVICE Upstream upstream_of(const auto& group) const {
    return {{velo_tracks.of(group), beam_states.of(group), end_states.of(group), ut_tracks.of(group)},
            earlier_tracks.of(group).size() > 0};
  }

  struct ScoredMatch {
    SeedMatch match;
    float score;
  };

  BLAU_DEVICE ScoredMatch match(const Upstream& upstream, const SciFiTrack& seed, const Partner& partner,
                                bool with_ut) const {
    const SeedMatch made = match_seed(*model, upstream, seed.path, partner, with_ut);
    const float score =
        network->evaluate(MatchScore::inputs_of(*model, upstream, made, partner, seed.score, upstream.has_long_tracks));
    return {made, made.is_sound() ? score : -infinity};
  }

  BLAU_DEVICE uint32_t list_partners(auto& group, const Work& work) const {
    const auto at_beam = beam_states.of(group);
    const auto states = end_states.of(group);
    const auto ut = ut_tracks.of(group);
    const auto earlier = earlier_tracks.of(group);
    group.for_each(states.size(), [&](uint32_t track) {
      work.ut_track_of[track] = ForwardSearch::no_ut_track;
      work.is_taken[track] = 0;
    });
    group.for_each(ut.size(), [&](uint32_t track) { work.ut_track_of[ut[track].velo_track] = track; });
    group.for_each(earlier.size(), [&](uint32_t track) { work.is_taken[earlier[track].velo_track] = 1; });
    const auto is_free = [&](uint32_t track) {
      return work.is_taken[track] == 0 && at_beam[track].is_backward == 0 && model->reaches_scifi(states[track]);
    };
    return group.append(states.size(), is_free, [&](uint32_t track, uint32_t slot) {
      work.partners[slot] = Partner::of(*model, states[track], track, work.ut_track_of[track]);
      work.best_of_partner[slot] = none;
    });
  }

  /// Returns their number, which may be more than there is room for.
  BLAU_DEVICE static uint32_t list_trials(Span<Partner> partners, const MatchWindow& window, Span<uint16_t> room) {
    uint32_t count = 0;
    const auto is_near = [&](uint32_t slot) { return window.holds(partners[slot]); };
    for_each_passing(partners.size(), is_near, [&](uint32_t slot) {
      if (count < room.size()) room[count] = 2 * slot;
      if (count + 1 < room.size()) room[count + 1] = 2 * slot + 1;
      count += partners[slot].ut_track == ForwardSearch::no_ut_track ? 1 : 2;
    });
    return count;
  }

  /// Those with UT hits use other constants than those without, and run apart so that all threads read the same.
  BLAU_DEVICE void try_matches(auto& group, const Work& work, bool with_ut) const {
    const auto found = seeds.of(group);
    const Upstream upstream = upstream_of(group);
    const auto list = [&](uint32_t seed, const TaskQueue<Task>& queue) {
      BLAU_NO_UNROLL
      for (uint32_t place = 0; place < work.trial_counts[seed]; ++place) {
        const uint16_t trial = work.trials[seed * max_trials + place];
        if ((trial % 2 != 0) == with_ut) queue.add({static_cast<uint16_t>(seed), trial});
      }
    };
    const auto rate = [&](uint32_t slot, float& score) {
      const Task task = work.tasks[slot];
      const ScoredMatch made = match(upstream, found[task.seed], work.partners[task.trial / 2], with_ut);
      score = score_cut.passes(made.score, made.match.search.line, made.match.join.q_over_p) ? made.score : -infinity;
    };
    const auto keep_best = [&](uint32_t slot, float score) {
      const Task task = work.tasks[slot];
      if (score == -infinity) return;
      atomic_min(work.best_of_seed[task.seed], rank_by_score(score, task.trial));
      atomic_min(work.best_of_partner[task.trial / 2], rank_by_score(score, task.seed));
    };
    through_queue(group, work.tasks, found.size(), one_to_a_thread(group, list),
                  [&](uint32_t tasks) { group.for_each_in_stages(Type<float>{}, tasks, InLanes{rate}, keep_best); });
  }

  BLAU_DEVICE void store(auto& group, const Work& work) const {
    const auto found = seeds.of(group);
    const auto earlier = earlier_tracks.of(group);
    const auto is_matched = [&](uint32_t seed) {
      const uint32_t best = work.best_of_seed[seed];
      return best != none && (work.best_of_partner[(best & 0xFFFF) / 2] & 0xFFFF) == seed;
    };
    const uint32_t matched = group.count(found.size(), is_matched);
    const auto tracks = long_tracks.claim(group, earlier.size() + matched);
    if (!tracks) return;
    // A daughter of a Lambda often fits some VELO track badly, and would be lost to the downstream tracking for it.
    const auto is_left = [&](uint32_t seed) {
      return !is_matched(seed) || score_of_rank(work.best_of_seed[seed]) < sure_score;
    };
    const auto unmatched = unmatched_seeds.claim(group, group.count(found.size(), is_left));
    if (!unmatched) return;
    group.append(found.size(), is_left, [&](uint32_t seed, uint32_t row) { unmatched.set(row, seed); });
    group.for_each(earlier.size(), [&](uint32_t track) { tracks.set(track, earlier[track]); });
    group.append(found.size(), is_matched, [&](uint32_t number, uint32_t row) {
      const SciFiTrack seed = found[number];
      const uint32_t trial = work.best_of_seed[number] & 0xFFFF;
      const ScoredMatch best = match(upstream_of(group), seed, work.partners[trial / 2], trial % 2 != 0);
      tracks.set(earlier.size() + row, best.match.long_track(*model, ut_tracks.of(group), seed, best.score));
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto found = seeds.of(group);
    const uint32_t tracks = end_states.of(group).size();
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint16_t>(tracks),       scratch.take<uint8_t>(tracks),
                  scratch.take<Partner>(tracks),        scratch.take<uint32_t>(tracks),
                  scratch.take<uint32_t>(found.size()), scratch.take<uint16_t>(found.size() * max_trials),
                  scratch.take<uint16_t>(found.size()), scratch.take<Task>(8 * found.size() + max_trials)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      const auto partners = work.partners.part(0, list_partners(group, work));
      group.for_each(found.size(), [&](uint32_t seed) {
        const MatchWindow window(*model, found[seed]);
        const uint32_t count = list_trials(partners, window, work.trials.part(seed * max_trials, max_trials));
        if (count > max_trials) crowded.raise(group);
        work.trial_counts[seed] = min(count, *max_trials);
        work.best_of_seed[seed] = none;
      });
      BLAU_NO_UNROLL
      for (uint32_t pass = 0; pass < 2; ++pass) try_matches(group, work, pass == 1);
      store(group, work);
    });
  }
};

}  // namespace blau
