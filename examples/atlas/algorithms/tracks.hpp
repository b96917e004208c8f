#pragma once

// Tracks from seeds. A seed's two inner points may be the two outer points of one other seed, which then continues it
// inwards. So each seed ends a chain, and every chain that is long enough is a candidate.
//
// Clones are removed as if the candidates were taken from the best to the worst, and each kept unless it shares too
// many points with those kept so far. In a round, each undecided candidate bids for its points, and is kept if it wins
// all.

#include "algorithms/search.hpp"
#include "algorithms/seeds.hpp"
#include "stream/flags.hpp"

namespace blau::inline atlas {

struct HelixTrack {
  static constexpr uint32_t max_points = 15;

  /// With the sign of the charge. The rest are at the point nearest the beam line.
  float pt, phi, cot_theta, d0, z0;
  uint16_t size;
  /// As PointSources counts them, from the outside in.
  std::array<uint16_t, max_points> points;
};

/// In the order of their outermost seeds.
struct HelixTracks : Table<HelixTrack> {
  static constexpr TableInfo info{.name = "helix_tracks", .typical_rows = 800, .max_rows = 65535};
};

/// The helix through three points. Its direction along z is that of the inner two, which are the better measured.
BLAU_DEVICE HelixTrack helix_through(const SpacePoint& inner, const SpacePoint& middle, const SpacePoint& outer,
                                     const Solenoid& solenoid) {
  const PointPair inner_pair = map_pair(middle, inner);
  const auto [curvature, impact] = circle_through(inner_pair, middle.radius, map_pair(middle, outer));
  const auto arc_sine = [](float sine) { return atan2(sine, sqrt(max(1 - square(sine), 0.F))); };
  const float turn = arc_sine(curvature * middle.radius / 2 + impact * (1 - curvature * impact / 2) / middle.radius);
  return {.pt = solenoid.signed_pt(curvature),
          .phi = wrapped(middle.phi - turn),
          .cot_theta = inner_pair.cot_theta,
          .d0 = impact,
          .z0 = inner.z - inner_pair.cot_theta * inner.radius};
}

/// An event's seeds, each with the one that continues it.
struct SeedChains {
  static constexpr uint32_t none = ~0U;

  Rows<TripletSeed> seeds;
  Span<uint32_t> next;

  BLAU_DEVICE void for_each_seed(uint32_t last, const auto& visit) const {
    BLAU_NO_UNROLL
    for (uint32_t seed = last, points = 3; seed != none && points <= HelixTrack::max_points;
         seed = next[seed], ++points) {
      visit(seeds[seed]);
    }
  }

  BLAU_DEVICE void for_each_point(uint32_t last, const auto& visit) const {
    visit(seeds[last].outer);
    visit(seeds[last].middle);
    for_each_seed(last, [&](const TripletSeed& seed) { visit(seed.inner); });
  }
};

struct JoinSeeds : Algorithm {
  static constexpr const char* name = "join_seeds";
  static constexpr const char* purpose = "Joins seeds that share two points into tracks, and removes clones";
  static constexpr uint32_t threads = 512, scratch_bytes = 96 << 10, groups_per_multiprocessor = 2;

  Input<SpacePoints> space_points;
  Input<PointSources> point_sources;
  Input<TripletSeeds> triplet_seeds;
  Output<HelixTracks> helix_tracks;
  Solenoid solenoid;
  Parameter<uint32_t> min_points{"min_points", 5, "", "of a track", 3, HelixTrack::max_points};
  Parameter<uint32_t> max_shared{"max_shared", 1, "", "points of a track that better tracks also have", 0, 2};
  Parameter<float> curvature_slack{"curvature_slack", 2e-4F / mm, "1/mm", "between two stiff seeds that join", 0};
  Parameter<float> relative_slack{"relative_slack", 0.25F, "", "of the sum of their curvatures, in addition", 0};

  /// Any other state is an undecided candidate's rank: fewer points missing, then less chi2, then its row.
  static constexpr uint32_t dropped = ~0U, kept = dropped - 1;

  struct Work {
    SeedChains chains;
    Span<uint32_t> states, bids;
    Flags taken;
  };

  BLAU_DEVICE void run(auto& group) const {
    const auto points = space_points.of(group);
    const auto seeds = triplet_seeds.of(group);
    group.with_scratch(
        [&](Scratch& scratch) {
          return Work{{seeds, scratch.take<uint32_t>(seeds.size())},
                      scratch.take<uint32_t>(seeds.size()),
                      scratch.take<uint32_t>(points.size()),
                      {scratch, points.size()}};
        },
        [&](const Work& work) {
          group.for_each(seeds.size(),
                         [&](uint32_t seed) { work.chains.next[seed] = continuation(seeds, seeds[seed]); });
          group.for_each(seeds.size(), [&](uint32_t seed) { work.states[seed] = rank_of(work.chains, seed); });
          remove_clones(group, work);
          const auto is_kept = [&](uint32_t seed) { return work.states[seed] == kept; };
          const auto tracks = helix_tracks.claim(group, group.count(seeds.size(), is_kept));
          if (!tracks) return;
          group.append(seeds.size(), is_kept,
                       [&](uint32_t seed, uint32_t row) { tracks.set(row, make_track(group, work.chains, seed)); });
        });
  }

  /// For another seed whose middle point is this one's inner point.
  BLAU_DEVICE bool continues(const TripletSeed& seed, const TripletSeed& other) const {
    const float slack = curvature_slack + relative_slack * abs(other.curvature + seed.curvature);
    return other.outer == seed.middle && abs(other.curvature - seed.curvature) <= slack;
  }

  BLAU_DEVICE uint32_t continuation(const Rows<TripletSeed>& seeds, const TripletSeed& seed) const {
    uint32_t row = first_not_before(0, seeds.size(), [&](uint32_t other) { return seeds[other].middle < seed.inner; });
    for (; row < seeds.size() && seeds[row].middle == seed.inner; ++row) {
      if (continues(seed, seeds[row])) return row;
    }
    return SeedChains::none;
  }

  BLAU_DEVICE uint32_t rank_of(const SeedChains& chains, uint32_t last) const {
    constexpr uint32_t row_bits = 18, chi2_bits = 10;
    static_assert(TripletSeeds::info.max_rows <= 1 << row_bits);
    uint32_t seeds = 0, chi2 = 0;
    chains.for_each_seed(last, [&](const TripletSeed& seed) {
      ++seeds;
      chi2 += seed.chi2;
    });
    if (seeds + 2 < min_points) return dropped;
    const uint32_t missing = HelixTrack::max_points - (seeds + 2);
    return (missing << chi2_bits | min(chi2 / seeds, (1U << chi2_bits) - 1)) << row_bits | last;
  }

  BLAU_DEVICE void remove_clones(auto& group, const Work& work) const {
    const auto bid = [&](uint32_t seed) {
      if (work.states[seed] >= kept) return false;
      uint32_t shared = 0;
      work.chains.for_each_point(seed, [&](uint32_t point) { shared += work.taken[point] ? 1 : 0; });
      if (shared > max_shared) {
        work.states[seed] = dropped;
        return false;
      }
      work.chains.for_each_point(seed, [&](uint32_t point) { atomic_min(work.bids[point], work.states[seed]); });
      return true;
    };
    const auto keep_if_won = [&](uint32_t seed) {
      if (work.states[seed] >= kept) return;
      bool has_won = true;
      work.chains.for_each_point(seed,
                                 [&](uint32_t point) { has_won = has_won && work.bids[point] == work.states[seed]; });
      if (!has_won) return;
      work.states[seed] = kept;
      work.chains.for_each_point(seed, [&](uint32_t point) { work.taken.set(point); });
    };
    work.taken.clear(group);
    BLAU_NO_UNROLL
    while (true) {
      group.fill(work.bids, dropped);
      if (group.count(work.states.size(), bid) == 0) return;
      group.for_each(work.states.size(), keep_if_won);
    }
  }

  BLAU_DEVICE HelixTrack make_track(const auto& group, const SeedChains& chains, uint32_t last) const {
    const auto points = space_points.of(group);
    const auto sources = point_sources.of(group);
    std::array<uint16_t, HelixTrack::max_points> rows{};
    uint32_t size = 0;
    chains.for_each_point(last, [&](uint32_t point) { rows[size++] = point; });
    HelixTrack track = helix_through(points[rows[size - 1]], points[rows[size / 2]], points[rows[0]], solenoid);
    track.size = size;
    BLAU_UNROLL
    for (uint32_t place = 0; place < HelixTrack::max_points; ++place) {
      track.points[place] = place < size ? sources[rows[place]] : 0;
    }
    return track;
  }
};

}  // namespace blau::inline atlas
