#pragma once

// Finds the UT hits of VELO tracks, and a first momentum from the weak field before the UT.
//
// Each pair of hits in the two outer layers that suits a track gives a momentum, and so narrow windows in the inner
// layers. The candidate whose hits are least likely to be there by chance is the track's. Tracks that get no good one
// try again from pairs in the inner layers. Where tracks want the same hits, all but the likeliest pay for them.
//
// The number of hits to try differs much from track to track, so each step hands its finds to the next through a queue,
// which all threads then share.

#include "device/tracking/ut_search.hpp"
#include "device/tracking/ut_track_fit.hpp"
#include "stream/algorithm.hpp"
#include "stream/tasks.hpp"

namespace blau {

struct FindUtTracks : Algorithm {
  static constexpr const char* name = "find_ut_tracks";
  static constexpr const char* purpose = "Adds UT hits and a rough momentum to VELO tracks";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t scratch_bytes = 30 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 5;

  Input<VeloBeamStates> beam_states;
  Input<VeloEndStates> end_states;
  Input<UtHits> ut_hits;
  Input<UtHitIndex> ut_hit_index;
  Condition<UtTrackingTables> tables;
  Output<UtTracks> ut_tracks;

  Parameter<float> min_p{"min_p", 1.5F * GeV, "MeV", "the lowest momentum to look for", 300, 1e5F};
  Parameter<float> min_pt{"min_pt", 80 * MeV, "MeV", "the lowest transverse momentum to look for", 1, 1e4F};
  Parameter<float> busy_hits{
      "busy_hits", 4000, "", "in an event with more hits, min_p and min_pt rise in proportion to them", 1, 1e6F};
  Parameter<float> window{"window", 3.5F, "", "the half width of a search, in standard deviations", 0.1F, 20};
  Parameter<float> missing_hit_cost{
      "missing_hit_cost", 2, "", "what a layer without a hit takes from a track's log odds", 0, 20};
  Parameter<float> min_log_odds{
      "min_log_odds", -3.5F, "", "the least logarithm of the odds that a track's hits are its own", -30, 30};
  Parameter<float> sure_log_odds{
      "sure_log_odds", 2, "", "with lower log odds from the outer layers, the inner ones are tried too", -30, 100};
  Parameter<float> shared_hit_cost{
      "shared_hit_cost", 4, "", "what a hit that a likelier track has too takes from the log odds", 0, 100};
  Parameter<uint32_t> max_window_hits{"max_window_hits", 100, "", "a window with more hits is not searched", 1, 1000};

  Counter crowded{"ut_windows_crowded", "an event had UT search windows with more than max_window_hits"};
  Counter busy{"ut_busy", "events with more than busy_hits, whose softest tracks were not looked for"};

  struct Work {
    Span<UtTarget> targets;
    /// For each target.
    Span<UtCandidate> best;
    /// One for each hit. The search queues its seeds here: a target and a first hit, in 16 bits each. Afterwards a word
    /// is the rank and the number of the best target that has the hit.
    Span<uint32_t> words;
    /// The place of a seed and a second hit, in 16 bits each.
    Span<uint32_t> pairs;
    Span<uint32_t> is_crowded;
  };

  BLAU_DEVICE bool reaches_ut(const TrackState& state) const {
    constexpr float beam_hole = 28 * mm;
    const float x = state.x_at(tables->middle_z), y = state.y_at(tables->middle_z);
    return abs(x) < tables->half_width && abs(y) < tables->half_height && fma(x, x, y * y) > square(beam_hole);
  }

  BLAU_DEVICE UtTarget make_target(const TrackState& state, uint32_t velo_track, uint32_t hit_count) const {
    // Hits thin out as 1/r^2, except in the core, where the beam hole and the shorter strips make up for it.
    constexpr float core = 120 * mm, density_per_hit = 1.5F * mm;
    constexpr float typical_pt = 250 * MeV;
    const float x = state.x_at(tables->middle_z), y = state.y_at(tables->middle_z);
    const float squared_radius = fma(x, x, y * y);
    const float angle = sqrt(squared_radius) * fast_reciprocal(tables->middle_z);
    const float density =
        static_cast<float>(hit_count) * density_per_hit * fast_reciprocal(squared_radius + square(core));
    // Among many hits a soft track's wide windows hold only chance, and would take most of the time.
    const float crowding = max(1.F, static_cast<float>(hit_count) * fast_reciprocal(busy_hits));
    return {.x = x,
            .y = y,
            .tx = state.tx,
            .ty = state.ty,
            .max_q_over_p = angle * fast_reciprocal(crowding * max(min_p * angle, *min_pt)),
            .typical_q_over_p = angle * (1 / typical_pt),
            .log_density = rough_log(density),
            .direction = static_cast<uint16_t>(UtTrackingTables::direction_of(state.tx, state.ty)),
            .velo_track = static_cast<uint16_t>(velo_track)};
  }

  BLAU_DEVICE static void note_if_crowded(const Work& work, bool is_whole) {
    if (!is_whole) atomic_or(work.is_crowded[0], 1);
  }

  BLAU_DEVICE static void list_pairs(auto& group, const Work& work, const UtSearch& search, uint32_t first_seed,
                                     uint32_t seeds, const TaskQueue<uint32_t>& queue) {
    const auto seed_of = [&](uint32_t item) { return work.words[first_seed + item]; };
    const auto aim = [&](uint32_t item, UtSearch::SecondScan& scan) {
      scan = search.second_scan(work.targets[seed_of(item) >> 16], seed_of(item) & 0xFFFF);
    };
    const auto list = [&](uint32_t item, const UtSearch::SecondScan& scan) {
      const auto add = [&](uint32_t second) { queue.add((first_seed + item) << 16 | second); };
      note_if_crowded(work, search.for_each_second_hit(work.targets[seed_of(item) >> 16], scan, add));
    };
    group.for_each_in_stages(Type<UtSearch::SecondScan>{}, seeds, InLanes{aim}, list);
  }

  BLAU_DEVICE void try_pairs(auto& group, const Work& work, const UtSearch& search, uint32_t pairing,
                             uint32_t pairs) const {
    struct State {
      uint32_t target, first_hit, second_hit;
      UtSearch::Trial trial;
      UtSearch::Completion found;
    };
    const auto begin = [&](uint32_t slot, State& state) {
      const uint32_t pair = work.pairs[slot], seed = work.words[pair >> 16];
      state = {seed >> 16, seed & 0xFFFF, pair & 0xFFFF};
      state.trial = search.begin_trial(work.targets[state.target], state.first_hit, state.second_hit);
    };
    const auto look = [&](uint32_t /*slot*/, State& state) {
      note_if_crowded(work, search.find_other_hits(work.targets[state.target], state.trial));
    };
    const auto complete = [&](uint32_t /*slot*/, State& state) {
      state.found = search.complete(work.targets[state.target], state.trial);
    };
    const auto keep = [&](uint32_t /*slot*/, const State& state) {
      if (!(-state.found.cost > min_log_odds)) return;
      const std::array hits{state.first_hit, state.second_hit, state.found.third_hit, state.found.fourth_hit};
      work.best[state.target].improve_atomically(UtCandidate::of(state.found.cost, pairing, hits));
    };
    group.for_each_in_stages(Type<State>{}, pairs, InLanes{begin}, look, InLanes{complete}, keep);
  }

  BLAU_DEVICE void search_from(auto& group, const Work& work, uint32_t pairing) const {
    const UtSearch search(ut_hits.of(group), ut_hit_index.of(group), *tables, pairing,
                          {window, missing_hit_cost, max_window_hits});
    const auto list_seeds = [&](uint32_t target, const TaskQueue<uint32_t>& queue) {
      if (-work.best[target].cost() >= sure_log_odds) return;
      const auto add = [&](uint32_t first) { queue.add(target << 16 | first); };
      note_if_crowded(work, search.for_each_first_hit(work.targets[target], add));
    };
    const auto pair_up = [&](uint32_t first_seed, uint32_t seeds, const TaskQueue<uint32_t>& queue) {
      list_pairs(group, work, search, first_seed, seeds, queue);
    };
    through_queue(group, work.words, work.targets.size(), one_to_a_thread(group, list_seeds), [&](uint32_t seeds) {
      through_queue(group, work.pairs, seeds, pair_up,
                    [&](uint32_t pairs) { try_pairs(group, work, search, pairing, pairs); });
    });
  }

  BLAU_DEVICE void store_winners(auto& group, const Work& work) const {
    const auto for_each_bid = [&](uint32_t target, auto&& visit) {
      const UtCandidate candidate = work.best[target];
      BLAU_UNROLL
      for (const uint16_t hit : candidate.hits()) {
        if (hit != no_hit) visit(work.words[hit], candidate.rank() << 16 | target);
      }
    };
    group.fill(work.words, ~0U);
    group.for_each(work.best.size(), [&](uint32_t target) {
      for_each_bid(target, [](uint32_t& owner, uint32_t bid) { atomic_min(owner, bid); });
    });
    const auto log_odds = [&](uint32_t target) {
      float cost = work.best[target].cost();
      for_each_bid(target, [&](uint32_t owner, uint32_t bid) { cost += owner != bid ? *shared_hit_cost : 0; });
      return -cost;
    };
    const auto wins = [&](uint32_t target) { return log_odds(target) > min_log_odds; };
    const auto tracks = ut_tracks.claim(group, group.count(work.best.size(), wins));
    if (!tracks) return;
    group.append(work.best.size(), wins, [&](uint32_t target, uint32_t slot) {
      UtTrack track = fit_ut_track(work.targets[target], work.best[target].hits(), ut_hits.of(group), *tables);
      track.log_odds = log_odds(target);
      tracks.set(slot, track);
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const uint32_t hit_count = ut_hits.of(group).size();
    if (hit_count == 0) return;
    const auto at_beam = beam_states.of(group);
    const auto states = end_states.of(group);
    const auto is_target = [&](uint32_t track) { return at_beam[track].is_backward == 0 && reaches_ut(states[track]); };
    const uint32_t targets = group.count(states.size(), is_target);

    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<UtTarget>(targets), scratch.take<UtCandidate>(targets),
                  scratch.take<uint32_t>(hit_count), scratch.take<uint32_t>(max(hit_count / 2, *max_window_hits)),
                  scratch.take<uint32_t>(1)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.append(states.size(), is_target, [&](uint32_t track, uint32_t slot) {
        work.targets[slot] = make_target(states[track], track, hit_count);
        work.best[slot] = UtCandidate::none();
      });
      group.fill(work.is_crowded, 0);
      BLAU_NO_UNROLL
      for (uint32_t pairing = 0; pairing < UtTrackingTables::pairing_count; ++pairing)
        search_from(group, work, pairing);
      group.once([&] {
        crowded.raise(group, work.is_crowded[0]);
        if (static_cast<float>(hit_count) > busy_hits) busy.raise(group);
      });
      store_winners(group, work);
    });
  }
};

}  // namespace blau
