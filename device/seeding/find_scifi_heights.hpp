#pragma once

// The seeding's search in y. Once a track's x is known, a stereo hit of the middle station gives its y, and for a track
// from near the origin also its slope. That says where the other five stereo layers should have hits, and a height is
// kept if four of them do, or three if one is dead.

#include "device/seeding/hit_bitmaps.hpp"
#include "device/seeding/seed_fit.hpp"
#include "device/seeding/seeding_model.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct FindSciFiHeights : Algorithm {
  static constexpr const char* name = "find_scifi_heights";
  static constexpr const char* purpose = "Finds the y at which a track in x passes hits in the SciFi's stereo layers";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t scratch_bytes = 32 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 4;

  Input<FreeSciFiHits> hits;
  Input<FreeSciFiHitIndex> index;
  Input<SciFiProjections> projections;
  Condition<SciFiBins> bins;
  Condition<ForwardModel> forward_model;
  Condition<SeedingModel> model;
  Output<SciFiHeights> heights;

  Parameter<float> tolerance{"tolerance", 4, "", "how far a hit may be from a path, in standard deviations", 0, 100};
  Parameter<uint32_t> max_window_hits{"max_window_hits", 150, "", "a window with more hits is not searched", 1, 10000};
  Counter crowded{"seeding_stereo_crowded", "a SciFi track in x crossed more than max_window_hits in a stereo layer"};

  using Fit = SeedProjectionFit<true>;
  /// The most heights that a projection keeps. A rank has a penalty in its high half, and the hit.
  using Best = BestRanks<2>;
  /// The places of the middle station's stereo layers.
  static constexpr uint32_t first_anchor = 2, last_anchor = 3;
  /// Stereo modules reach this far into the other half.
  static constexpr float overlap = 25 * mm;
  /// A layer costs 1 if its hit is not very close, and this much if it has none.
  static constexpr uint32_t miss_penalty = 8;
  /// More than any height may have.
  static constexpr uint32_t veto = 3 * miss_penalty;

  struct Work {
    HitBitmaps bitmaps;
    /// The projections that have not failed, and the heights of each.
    Span<uint16_t> good;
    Span<Best> best;
  };

  /// A track at height y crosses a stereo layer's fibre at x + y * per_y.
  struct Crossing {
    float x, per_y;

    BLAU_DEVICE float y_of(float x0) const { return (x0 - x) * fast_reciprocal(per_y); }
  };

  BLAU_DEVICE Crossing crossing_of(const SciFiPath& path, uint32_t layer_number) const {
    const ForwardLayer layer = forward_model->layers[layer_number];
    const SeedCourse course = model->course_of(path);
    const float ty = model->ty.at(course, SeedingModel::typical_y_per_z);
    const float y_square = model->y_square.at(course, SeedingModel::typical_y_per_z);
    return {path.x_at(layer.dz), -layer.dxdy * polynomial(layer.dz, 1.F, ty, y_square)};
  }

  BLAU_DEVICE Best search(const auto& group, const HitBitmaps& bitmaps, const SciFiLookup& lookup,
                          const SciFiTrack& track, uint32_t penalty_limit) const {
    std::array<Crossing, Fit::size> crossings{};
    BLAU_UNROLL
    for (uint32_t place = 0; place < Fit::size; ++place)
      crossings[place] = crossing_of(track.path, Fit::layer_of(place));
    const ForwardLayer outermost = forward_model->layers[Fit::layer_of(0)];
    const float variance = 2 * forward_model->hit.at(track.q_over_p);
    const float from_slope = model->ty_spread.at(track.q_over_p) * square(outermost.dz * outermost.dxdy);
    const uint32_t close = HitBitmaps::mask(sqrt(variance));
    const uint32_t middle_mask = HitBitmaps::mask(tolerance * sqrt(variance));
    const uint32_t outer_mask = HitBitmaps::mask(tolerance * sqrt(variance + from_slope));
    const uint32_t half = track.path.y > 0 ? 1 : 0;
    const float middle_y = copy_sign((forward_model->half_height - overlap) / 2, track.path.y);

    Best best;
    BLAU_UNROLL
    for (uint32_t anchor = first_anchor; anchor <= last_anchor; ++anchor) {
      const Crossing own = crossings[anchor];
      const HitRange window = lookup.around(2 * Fit::layer_of(anchor) + half, fma(middle_y, own.per_y, own.x),
                                            abs(own.per_y) * (forward_model->half_height + overlap) / 2);
      if (window.size() > max_window_hits) {
        crowded.raise(group);
        continue;
      }
      const auto try_hit = [&](uint32_t hit, uint32_t& penalty) {
        const float y = own.y_of(lookup.hits[hit].x0);
        penalty = y * track.path.y < -overlap ? veto : 0;
        BLAU_UNROLL
        for (uint32_t place = 0; place < Fit::size; ++place) {
          if (place == anchor) continue;
          const Crossing other = crossings[place];
          const uint32_t bits =
              bitmaps.around(2 * Fit::layer_of(place) + half,
                             fma(y, other.per_y * HitBitmaps::bits_per_mm, HitBitmaps::place_of(other.x)));
          const bool is_missed = (bits & (place / 2 == 1 ? middle_mask : outer_mask)) == 0;
          penalty += is_missed ? miss_penalty : ((bits & close) == 0 ? 1 : 0);
          // The first anchor has found this one already.
          if (place == first_anchor && !is_missed) penalty += veto;
        }
      };
      in_stages(Type<uint32_t>{}, window.begin, window.end, InLanes{try_hit}, [&](uint32_t hit, uint32_t penalty) {
        if (penalty < penalty_limit) best.offer(penalty << 16 | hit);
      });
    }
    return best;
  }

  BLAU_DEVICE void store(auto& group, const Work& work, const SciFiLookup& lookup) const {
    const auto tracks = projections.of(group);
    const auto found = [&](uint32_t item) { return work.best[item].count(); };
    const auto rows = heights.claim(group, group.sum(work.best.size(), found));
    if (!rows) return;
    group.scan(work.best.size(), found, [&](uint32_t item, uint32_t row) {
      BLAU_NO_UNROLL
      for (const uint32_t rank : work.best[item].ranks) {
        if (rank == Best::none) return;
        const SciFiHit hit = lookup.hits[rank & 0xFFFF];
        rows.set(row++, {work.good[item], crossing_of(tracks[work.good[item]].path, hit.zone() / 2).y_of(hit.x0)});
      }
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const SciFiLookup lookup{*bins, hits.of(group), index.of(group)};
    const auto tracks = projections.of(group);
    const auto is_good = [&](uint32_t track) { return tracks[track].score > -infinity; };
    const uint32_t count = group.count(tracks.size(), is_good);
    if (count == 0) return;
    const uint32_t penalty_limit = (2 + lookup.excused_layers<true>()) * miss_penalty;
    const auto layout = [&](Scratch& scratch) {
      return Work{HitBitmaps(scratch), scratch.take<uint16_t>(count), scratch.take<Best>(count)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      work.bitmaps.draw(group, lookup.hits, true);
      group.append(tracks.size(), is_good, [&](uint32_t track, uint32_t slot) { work.good[slot] = track; });
      group.for_each(count, [&](uint32_t item) {
        work.best[item] = search(group, work.bitmaps, lookup, tracks[work.good[item]], penalty_limit);
      });
      store(group, work, lookup);
    });
  }
};

}  // namespace blau
