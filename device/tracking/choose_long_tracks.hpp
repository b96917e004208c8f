#pragma once

// The last step of the forward tracking. Each VELO track keeps its best candidate, if that scores well enough. Where
// two of those share SciFi hits, the SciFi's track belongs to only one of them, and the worse is dropped.

#include "device/event/units.hpp"
#include "device/tracking/forward_search.hpp"
#include "device/tracking/score_cut.hpp"
#include "stream/algorithm.hpp"
#include "stream/tasks.hpp"

namespace blau {

struct ChooseLongTracks : Algorithm {
  static constexpr const char* name = "choose_long_tracks";
  static constexpr const char* purpose = "Makes long tracks of the best forward candidates that share few hits";
  static constexpr uint32_t threads = 64;
  static constexpr uint32_t scratch_bytes = 6 << 10;

  OptionalInput<UtTracks> ut_tracks;
  Input<ForwardSearches> searches;
  Input<ForwardSeeds> seeds;
  Input<ForwardCandidates> candidates;
  Condition<ForwardModel> model;
  Output<LongTracks> long_tracks;

  ScoreCut score_cut;
  Parameter<uint32_t> max_shared_hits{
      "max_shared_hits", 2, "", "the most SciFi hits that a track may share with a better one", 0, 12};

  /// Tracks that end further apart than this do not share more than a hit or two.
  static constexpr float neighbourhood = 20 * mm;

  struct alignas(8) Contender {
    float end_x;
    uint32_t candidate;
  };

  struct Work {
    /// For each search, the rank of its best candidate.
    Span<uint64_t> best;
    Span<Contender> contenders;
    Span<uint8_t> is_clone;
  };

  /// Lower is better, and no two are equal.
  BLAU_DEVICE static uint64_t rank_of(const Rows<ForwardCandidate>& fitted, uint32_t candidate) {
    return uint64_t{~ordered_bits(fitted[candidate].score)} << 32 | candidate;
  }

  BLAU_DEVICE static uint32_t shared_hits(const ForwardCandidate& first, const ForwardCandidate& second) {
    uint32_t count = 0;
    BLAU_UNROLL
    for (uint32_t layer = 0; layer < first.hits.size(); ++layer) {
      count += first.hits[layer] == second.hits[layer] && first.hits[layer] != no_hit ? 1 : 0;
    }
    return count;
  }

  BLAU_DEVICE bool has_better_twin(const Rows<ForwardCandidate>& fitted, Span<Contender> contenders,
                                   uint32_t index) const {
    const Contender own = contenders[index];
    const auto is_neighbour = [&](uint32_t other) {
      return other != index && abs(contenders[other].end_x - own.end_x) < neighbourhood;
    };
    bool has_twin = false;
    for_each_passing(contenders.size(), is_neighbour, [&](uint32_t other) {
      const uint32_t rival = contenders[other].candidate;
      has_twin |= rank_of(fitted, rival) < rank_of(fitted, own.candidate) &&
                  shared_hits(fitted[rival], fitted[own.candidate]) > max_shared_hits;
    });
    return has_twin;
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto ut = ut_tracks.of(group);
    const auto planned = searches.of(group);
    const auto found = seeds.of(group);
    const auto fitted = candidates.of(group);
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint64_t>(planned.size()), scratch.take<Contender>(planned.size()),
                  scratch.take<uint8_t>(planned.size())};
    };
    group.with_scratch(layout, [&](const auto& work) {
      constexpr uint64_t none = ~uint64_t{0};
      group.fill(work.best, none);
      group.for_each(fitted.size(), [&](uint32_t candidate) {
        const uint32_t search = found[candidate].search;
        if (!score_cut.passes(fitted[candidate].score, planned[search].line, fitted[candidate].q_over_p)) return;
        atomic_min(work.best[search], rank_of(fitted, candidate));
      });
      const uint32_t count = group.append(
          planned.size(), [&](uint32_t search) { return work.best[search] != none; },
          [&](uint32_t search, uint32_t slot) {
            const auto candidate = static_cast<uint32_t>(work.best[search]);
            work.contenders[slot] = {fitted[candidate].end_state.x, candidate};
          });
      group.for_each(count, [&](uint32_t index) {
        work.is_clone[index] = has_better_twin(fitted, work.contenders.part(0, count), index) ? 1 : 0;
      });

      const auto is_kept = [&](uint32_t index) { return work.is_clone[index] == 0; };
      const auto tracks = long_tracks.claim(group, group.count(count, is_kept));
      if (!tracks) return;
      group.append(count, is_kept, [&](uint32_t index, uint32_t row) {
        const uint32_t candidate = work.contenders[index].candidate;
        tracks.set(row, make_long_track(*model, fitted[candidate], planned[found[candidate].search], ut));
      });
    });
  }
};

}  // namespace blau
