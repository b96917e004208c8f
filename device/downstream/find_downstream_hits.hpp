#pragma once

// Looks in the UT for the seeds that the matching has left, among the hits of no long track. Each anchor of each seed
// is one thread's task. A seed keeps its best anchor, and notes how good the next best was.

#include "device/downstream/downstream_search.hpp"
#include "device/seeding/scifi_tracks.hpp"
#include "stream/algorithm.hpp"
#include "stream/tasks.hpp"

namespace blau {

struct FindDownstreamHits : Algorithm {
  static constexpr const char* name = "find_downstream_hits";
  static constexpr const char* purpose = "Finds free UT hits for the SciFi seeds that are in no long track";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t scratch_bytes = 36 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 4;

  Input<UtHits> hits;
  Input<UtHitIndex> index;
  Input<SciFiSeeds> seeds;
  Input<UnmatchedSeeds> unmatched_seeds;
  Input<LongTracks> long_tracks;
  Condition<UtTrackingTables> tables;
  Condition<DownstreamModel> model;
  Output<DownstreamMatches> matches;

  Parameter<float> typical_shift{
      "typical_shift", 60 * mm, "mm", "how far a daughter of 1 GeV is in the UT from a track from the origin", 1, 1000};
  Parameter<float> max_shift{"max_shift", 60 * mm, "mm", "the largest such distance, at any momentum", 1, 1000};
  Parameter<float> shift_window{"shift_window", 5, "", "the same in units of the typical distance", 0.1F, 100};
  Parameter<float> window{"window", 4, "", "how far a hit may be from a path, in standard deviations", 0, 100};
  Parameter<float> missing_hit_cost{"missing_hit_cost", 1.8F, "", "what a missing hit takes from the log odds", 0, 50};
  Parameter<uint32_t> max_window_hits{"max_window_hits", 200, "", "a window with more hits is not searched", 1, 10000};
  Parameter<uint32_t> sparse_window_hits{
      "sparse_window_hits", 30, "", "with no more in its window, a track may miss an outer layer", 0, 10000};
  Counter crowded{"downstream_window_crowded", "a SciFi seed had more than max_window_hits in a window of the UT"};

  /// Stiff daughters come from stiff parents, which fly further, so the typical shift does not fall to 0.
  static constexpr float stiffest_shift_momentum = 20 * GeV;
  /// Worse hits are never a track.
  static constexpr float least_log_odds = -10;
  static constexpr uint32_t none = ~0U;
  /// There is room for a seed to have an anchor for every so many hits of the event, which is twice what most need.
  static constexpr uint32_t hits_per_task = 48, most_tasks = 100000;

  struct alignas(4) Task {
    uint16_t target, anchor;
  };

  /// The ranks of a target's two best anchors, and the number of all.
  struct Tally {
    uint32_t best, next, anchors;
  };

  struct Work {
    Span<uint32_t> is_used;
    Span<DownstreamTarget> targets;
    Span<Tally> tallies;
    Span<Task> tasks;
  };

  BLAU_DEVICE DownstreamTarget target_of(const SciFiTrack& seed) const {
    constexpr float kick_step = 0.01F;
    const float q_over_p = seed.q_over_p;
    const UtPathFan fan = UtPathFan::around(*model, model->chord_of(seed.path), q_over_p, kick_step);
    const float shift = typical_shift * GeV * (abs(q_over_p) + 1 / stiffest_shift_momentum);
    // An error in x passes for a shift, which brings a slope with it.
    const ProjectionCovariance in_x = model->x_spread.at(q_over_p);
    const float slope_variance = polynomial(-fan.per_shift.tx, in_x.slope, 2 * in_x.position_slope, in_x.position);
    const float kinks = 2 * model->ut_kink_variance * square(q_over_p);
    const float depth = tables->layers[DownstreamSearch::last_layer].z - tables->layers[0].z;
    return {fan, shift, min(shift_window * shift, *max_shift), model->y_spread.position.at(q_over_p),
            square(depth) * (slope_variance + kinks)};
  }

  BLAU_DEVICE void mark_used(auto& group, Span<uint32_t> is_used) const {
    const auto tracks = long_tracks.of(group);
    group.fill(is_used, 0);
    group.for_each(tracks.size(), [&](uint32_t track) {
      const UtLayerHits used = tracks[track].ut_hits;
      BLAU_UNROLL
      for (const uint16_t hit : used) {
        if (hit != no_hit) atomic_or(is_used[hit / 32], 1U << hit % 32);
      }
    });
  }

  BLAU_DEVICE void run_trials(auto& group, const Work& work, const DownstreamSearch& search, uint32_t tasks) const {
    using Trial = DownstreamSearch::Trial;
    const auto target = [&](uint32_t slot) -> const DownstreamTarget& { return work.targets[work.tasks[slot].target]; };
    const auto anchor = [&](uint32_t slot, Trial& trial) {
      search.anchor_at(target(slot), work.tasks[slot].anchor, trial);
    };
    const auto find_partner = [&](uint32_t slot, Trial& trial) {
      search.find_partner(target(slot), trial);
      atomic_add(work.tallies[work.tasks[slot].target].anchors, 1);
    };
    const auto aim = [&](uint32_t slot, Trial& trial) { search.aim_at_stereo_layers(target(slot), trial); };
    const auto is_hopeful = [](const Trial& trial) { return trial.is_hopeful != 0; };
    const auto find_stereo = [&](uint32_t slot, Trial& trial) { search.find_stereo_hits(target(slot), trial); };
    const auto choose = [&](uint32_t /*slot*/, Trial& trial) { search.choose_stereo_hits(trial); };
    const auto matters = [](const Trial& trial) { return trial.is_crowded != 0 || -trial.cost >= least_log_odds; };
    const auto enter = [&](uint32_t slot, Trial& trial) {
      if (trial.is_crowded != 0) crowded.raise(group);
      if (trial.cost < infinity) search.judge_strip_ends(trial);
      if (-trial.cost < least_log_odds) return;
      // Whatever the order, every rank but the best loses here once, so the least of the losers is the second best.
      Tally& tally = work.tallies[work.tasks[slot].target];
      const uint32_t rank = rank_by_score(-trial.cost, trial.anchor);
      atomic_min(tally.next, max(rank, atomic_min(tally.best, rank)));
    };
    group.for_each_in_stages(Type<Trial>{}, tasks, InLanes{anchor}, find_partner, InLanes{aim},
                             OnlyIf{is_hopeful, find_stereo}, InLanes{choose}, OnlyIf{matters, enter});
  }

  BLAU_DEVICE void try_anchors(auto& group, const Work& work, const DownstreamSearch& search) const {
    const auto list = [&](uint32_t item, const TaskQueue<Task>& queue) {
      const bool is_first = item < work.targets.size();
      const auto target = static_cast<uint16_t>(is_first ? item : item - work.targets.size());
      if (!is_first && !work.targets[target].may_miss_outer_layer) return;
      const uint32_t layer = is_first ? DownstreamSearch::first_layer : DownstreamSearch::last_layer;
      const auto add_anchor = [&](uint32_t hit) { queue.add(Task{target, static_cast<uint16_t>(hit)}); };
      search.for_each_anchor(work.targets[target], layer, add_anchor);
    };
    through_queue(group, work.tasks, 2 * work.targets.size(), one_to_a_thread(group, list),
                  [&](uint32_t tasks) { run_trials(group, work, search, tasks); });
  }

  BLAU_DEVICE void store(auto& group, const Work& work, const DownstreamSearch& search) const {
    const auto is_found = [&](uint32_t target) { return work.tallies[target].best != none; };
    const auto rows = matches.claim(group, group.count(work.targets.size(), is_found));
    if (!rows) return;
    group.append(work.targets.size(), is_found, [&](uint32_t number, uint32_t row) {
      const DownstreamTarget& target = work.targets[number];
      const Tally tally = work.tallies[number];
      const DownstreamSearch::Trial found = search.repeat(target, tally.best & 0xFFFF);
      const float searched = (target.may_miss_outer_layer ? 4.F : 2.F) * target.max_shift;
      rows.set(row, {.seed = unmatched_seeds.of(group)[number],
                     .hits = found.hits(),
                     .q_over_p = target.fan.q_over_p_at(found.shift),
                     .log_odds = -found.cost,
                     .rival_log_odds = max(+least_log_odds, score_of_rank(tally.next)),
                     .density = static_cast<float>(tally.anchors) * fast_reciprocal(searched)});
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto free_seeds = unmatched_seeds.of(group);
    const uint32_t count = free_seeds.size(), hit_count = hits.of(group).size();
    if (count == 0 || hit_count == 0) return;
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint32_t>(hit_count / 32 + 1), scratch.take<DownstreamTarget>(count),
                  scratch.take<Tally>(count),
                  scratch.take<Task>(clamp(count * (hit_count / hits_per_task + 1), *max_window_hits, +most_tasks))};
    };
    group.with_scratch(layout, [&](const auto& work) {
      const DownstreamSearch search(hits.of(group), index.of(group), work.is_used, *tables, model->ut_kink_variance,
                                    {window, missing_hit_cost, max_window_hits});
      mark_used(group, work.is_used);
      constexpr uint32_t outer_layers = 1U << DownstreamSearch::first_layer | 1U << DownstreamSearch::last_layer;
      const bool is_outer_layer_dead = (dead_ut_layers(hits.of(group), index.of(group)) & outer_layers) != 0;
      group.for_each(count, [&](uint32_t number) {
        DownstreamTarget target = target_of(seeds.of(group)[free_seeds[number]]);
        const uint32_t window_hits = search.window_hits(target);
        if (window_hits > max_window_hits) crowded.raise(group);
        target.may_miss_outer_layer = window_hits <= sparse_window_hits || is_outer_layer_dead;
        work.targets[number] = target;
        work.tallies[number] = {none, none, 0};
      });
      try_anchors(group, work, search);
      store(group, work, search);
    });
  }
};

}  // namespace blau
