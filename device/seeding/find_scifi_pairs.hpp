#pragma once

// The seeding's search in x. A hit in the first station and one in the last give a slope, and for a track from near the
// origin also a momentum and so a curvature. That says where the other four x layers should have hits, and a pair is
// kept if three of them do. A thread takes one first hit. Its neighbours have much the same window of last hits, so
// the threads of a warp finish together.
//
// There are two passes: from the outermost x layers, and for tracks that miss one of those, from their neighbours. If
// one of these layers is dead, both passes use the other of its station. A dead layer does not count as missed.

#include "device/seeding/hit_bitmaps.hpp"
#include "device/seeding/scifi_tracks.hpp"
#include "device/seeding/seeding_model.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct FindSciFiPairs : Algorithm {
  static constexpr const char* name = "find_scifi_pairs";
  static constexpr const char* purpose = "Finds pairs of free SciFi hits between which the other x layers have hits";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t scratch_bytes = 44 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 3;

  Input<FreeSciFiHits> hits;
  Input<FreeSciFiHitIndex> index;
  Condition<SciFiBins> bins;
  Condition<ForwardModel> forward_model;
  Condition<SeedingModel> model;
  Output<SciFiPairs> pairs;

  Parameter<float> min_p{"min_p", 1.5F * GeV, "MeV", "about the lowest momentum to look for", ForwardModel::min_p,
                         1e6F};
  Parameter<float> min_p_of_inner_pairs{
      "min_p_of_inner_pairs", 3 * GeV, "MeV", "the same for a track without a hit in the first or last layer",
      ForwardModel::min_p,    1e6F};
  Parameter<float> tolerance{"tolerance", 3, "", "how far a hit may be from a path, in standard deviations", 0, 100};
  Parameter<uint32_t> max_window_hits{"max_window_hits", 500, "", "a window with more hits is not searched", 1, 10000};
  Counter crowded{"seeding_window_crowded", "a SciFi hit had more than max_window_hits to be paired with"};

  /// The most pairs that a first hit keeps.
  using Best = BestRanks<3>;
  /// So many neighbouring last hits share the tolerance of the softest.
  static constexpr uint32_t hits_per_mask = 16;
  /// A wrong curvature shows less in the outer stations than in the middle.
  static constexpr float outer_share = 0.6F;

  /// The layers that a pass starts from.
  struct alignas(4) Pass {
    /// The second counts those of the four other layers that are alive.
    uint8_t number, expected_layers;
    bool is_first_inner, is_last_inner;

    BLAU_DEVICE static Pass of(uint8_t number, const SciFiLookup& lookup) {
      const bool wants_inner = number == 1;
      return {number, static_cast<uint8_t>(4 - lookup.excused_layers<false>()),
              wants_inner != lookup.is_dead(SeedingModel::first_layer(wants_inner)),
              wants_inner != lookup.is_dead(SeedingModel::last_layer(wants_inner))};
    }
    BLAU_DEVICE uint32_t first_layer() const { return SeedingModel::first_layer(is_first_inner); }
    BLAU_DEVICE uint32_t last_layer() const { return SeedingModel::last_layer(is_last_inner); }
    BLAU_DEVICE const SeedPairing& pairing(const SeedingModel& model) const {
      return model.pairings[is_first_inner ? 1 : 0][is_last_inner ? 1 : 0];
    }
  };

  struct Work {
    HitBitmaps bitmaps;
    /// Here they take no registers.
    Span<Pass> passes;
    /// For each first hit.
    Span<Best> best;
    /// Of the hits in the passes' last layers.
    Span<float> last_x;
  };

  /// The hits of one layer of each pass, counted through.
  struct LayerHits {
    HitRange outer, inner;

    BLAU_DEVICE uint32_t size() const { return outer.size() + inner.size(); }
    BLAU_DEVICE uint32_t pass(uint32_t item) const { return item < outer.size() ? 0 : 1; }
    /// A hit's index less its number here.
    BLAU_DEVICE uint32_t offset(uint32_t pass) const { return pass == 0 ? outer.begin : inner.begin - outer.size(); }
    BLAU_DEVICE uint32_t hit(uint32_t item) const { return item + offset(pass(item)); }
  };

  /// The last hits of tracks that are stiff enough, and that came through the magnet's opening.
  BLAU_DEVICE HitRange window_of(const SciFiLookup& lookup, const Pass& pass, const SciFiHit& first) const {
    const SeedPairing& pairing = pass.pairing(*model);
    const float lowest_p = pass.number == 0 ? *min_p : max(*min_p, *min_p_of_inner_pairs);
    const float straight = first.x0 * fast_reciprocal(pairing.first_z);
    const float max_kick = fast_reciprocal(lowest_p * abs(model->typical_q_over_p));
    const float per_lever = fast_reciprocal(pairing.first_z - forward_model->magnet_z);
    const float opening = ForwardModel::max_x_slope * forward_model->magnet_z;
    const float low = max(straight - max_kick, (first.x0 - opening) * per_lever);
    const float high = min(straight + max_kick, (first.x0 + opening) * per_lever);
    const float half_distance = 0.5F * fast_reciprocal(pairing.per_distance);
    return lookup.around(2 * pass.last_layer() + first.zone() % 2, fma(low + high, half_distance, first.x0),
                         max(0.F, high - low) * half_distance);
  }

  /// The bits that are near enough to a path, in the outer stations and in the middle one.
  struct Masks {
    uint32_t outer, middle;

    /// How many of the four other layers have a hit.
    BLAU_DEVICE uint32_t count_layers(const std::array<uint32_t, 4>& bits) const {
      const auto any = [](uint32_t found) { return min(found, 1U); };
      // A track is off its path by the same amount in both layers of the middle station.
      const uint32_t in_both = bits[1] & (bits[2] | bits[2] << 1 | bits[2] >> 1);
      return any(bits[0] & outer) + any(bits[3] & outer) + any((bits[1] | bits[2]) & middle) + any(in_both & middle);
    }
  };

  BLAU_DEVICE Best search(const Work& work, const Pass& pass, const SciFiHit& first, HitRange window,
                          uint32_t last_offset) const {
    const SeedPairing pairing = pass.pairing(*model);
    const CourseSeries x_square = model->typical_x_square;
    const float least_reach = tolerance * sqrt(forward_model->hit_about_line.constant);
    const float reach_per_kick = tolerance * sqrt(model->typical_x_square_spread.at_unit_momentum) *
                                 abs(model->typical_q_over_p * pairing.others[1].bow);
    const auto step_to = [&](uint32_t last) { return work.last_x[last - last_offset] - first.x0; };
    const auto course_of = [&](float step) {
      return model->course_of(fma(0.5F, step, first.x0), step * pairing.per_distance);
    };
    const auto rank_of = [&](uint32_t last, const Masks& masks) {
      const float step = step_to(last);
      const SeedCourse course = course_of(step);
      const float bend = course.kick * x_square.at(course);
      std::array<uint32_t, 4> bits{};
      BLAU_UNROLL
      for (uint32_t other = 0; other < bits.size(); ++other) {
        const auto [layer, share, bow] = pairing.others[other];
        const float straight = fma(step, share * HitBitmaps::bits_per_mm, HitBitmaps::place_of(first.x0));
        bits[other] =
            work.bitmaps.around(2 * layer + first.zone() % 2, fma(bend, bow * HitBitmaps::bits_per_mm, straight));
      }
      const uint32_t misses = pass.expected_layers - masks.count_layers(bits);
      // The first pass finds the tracks that miss no layer. Full and stiff tracks rank first.
      const uint32_t rank = misses << 28 | bit_cast<uint32_t>(abs(course.kick)) >> 20 << 16 | last;
      return misses > 1 || misses < pass.number ? Best::none : rank;
    };
    Best best;
    const auto offer = [&](uint32_t /*last*/, uint32_t rank) {
      if (rank != Best::none) best.offer(rank);
    };
    BLAU_NO_UNROLL
    for (uint32_t begin = window.begin; begin < window.end; begin += hits_per_mask) {
      const uint32_t end = min(begin + hits_per_mask, window.end);
      const float kick = max(abs(course_of(step_to(begin)).kick), abs(course_of(step_to(end - 1)).kick));
      const float reach = fma(kick, reach_per_kick, least_reach);
      const Masks masks{HitBitmaps::mask(outer_share * reach), HitBitmaps::mask(reach)};
      const auto try_pair = [&](uint32_t last, uint32_t& rank) { rank = rank_of(last, masks); };
      in_stages(Type<uint32_t>{}, begin, end, InLanes{try_pair}, offer);
    }
    return best;
  }

  BLAU_DEVICE void store(auto& group, const Work& work, const LayerHits& firsts) const {
    const auto found = [&](uint32_t item) { return work.best[item].count(); };
    const auto rows = pairs.claim(group, group.sum(firsts.size(), found));
    if (!rows) return;
    group.scan(firsts.size(), found, [&](uint32_t item, uint32_t row) {
      BLAU_UNROLL
      for (const uint32_t rank : work.best[item].ranks) {
        if (rank != Best::none) rows.set(row++, {static_cast<uint16_t>(firsts.hit(item)), static_cast<uint16_t>(rank)});
      }
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const SciFiLookup lookup{*bins, hits.of(group), index.of(group)};
    if (forward_model->has_field == 0 || lookup.hits.size() == 0) return;
    const Pass outer = Pass::of(0, lookup), inner = Pass::of(1, lookup);
    const LayerHits firsts{lookup.of_layer(outer.first_layer()), lookup.of_layer(inner.first_layer())};
    const LayerHits lasts{lookup.of_layer(outer.last_layer()), lookup.of_layer(inner.last_layer())};
    const auto layout = [&](Scratch& scratch) {
      return Work{HitBitmaps(scratch), scratch.take<Pass>(2), scratch.take<Best>(firsts.size()),
                  scratch.take<float>(lasts.size())};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.once([&] {
        work.passes[0] = outer;
        work.passes[1] = inner;
      });
      work.bitmaps.draw(group, lookup.hits, false);
      group.for_each(lasts.size(), [&](uint32_t item) { work.last_x[item] = lookup.hits[lasts.hit(item)].x0; });
      const auto aim = [&](uint32_t item, HitRange& window) {
        window = window_of(lookup, work.passes[firsts.pass(item)], lookup.hits[firsts.hit(item)]);
      };
      group.for_each_in_stages(Type<HitRange>{}, firsts.size(), InLanes{aim}, [&](uint32_t item, HitRange window) {
        const Pass pass = work.passes[firsts.pass(item)];
        const SciFiHit first = lookup.hits[firsts.hit(item)];
        if (window.size() > max_window_hits) {
          crowded.raise(group);
          window = {};
        }
        work.best[item] = search(work, pass, first, window, lasts.offset(pass.number));
      });
      store(group, work, firsts);
    });
  }
};

}  // namespace blau
