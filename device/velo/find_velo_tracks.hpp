#pragma once

// VELO tracks, by a sweep over the layers from the far end, where tracks lie furthest apart. It follows the idea of
// search by triplet (Campora Perez, Neufeld and Riscos Nunez, 2019).
//
// At each layer, the open tracks first bid for the hit nearest to their line, and each hit goes to its best bidder.
// Then the hits that are still free in the last three layers seed new tracks. Three hits line up by chance now and
// then, so a seed takes its hits out of use only when a fourth confirms it. One that is never confirmed is kept if it
// is straight, and no confirmed track came to use its hits.
//
// There is no field, so a track bends only by scattering, which goes as 1/p. At a given pT that is in proportion to the
// slope, and so are the tolerances.

#include "device/velo/velo_layer.hpp"
#include "stream/flags.hpp"

namespace blau {

/// A track while it is being followed. "Outer" is towards higher z, where the sweep came from.
struct alignas(4) VeloCandidate {
  /// The seed's hits, outermost first. Seeds may share them. Later hits belong to one track, and are linked.
  std::array<uint16_t, 3> seed;
  uint16_t before_last, last;
  /// The hit that it has bid for in this layer, and a second one that looks like the same particle's.
  uint16_t wanted, twin;
  uint8_t hit_count, missed_layers;
  /// The sum over its hits of the squared miss, as a share of the widest tolerance.
  float roughness;
};

/// Scratch of FindVeloTracks: the candidates that have ended.
struct VeloCandidates : Table<VeloCandidate> {
  static constexpr TableInfo info{"velo_candidates", VeloHits::info.typical_rows, VeloHits::info.max_rows};
};

/// Scratch of FindVeloTracks: for each hit that extended a track, the hit before it.
struct VeloHitLinks : Table<uint16_t> {
  static constexpr TableInfo info{"velo_hit_links", VeloHits::info.typical_rows, VeloHits::info.max_rows};
};

struct FindVeloTracks : Algorithm {
  static constexpr const char* name = "find_velo_tracks";
  static constexpr const char* purpose = "Finds straight tracks in the VELO, by seeding with three hits and extending";
  static constexpr uint32_t threads = 64;
  static constexpr uint32_t scratch_bytes = 8 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 16;

  Input<VeloHits> velo_hits;
  Input<VeloHitIndex> hit_index;
  Condition<VeloGeometry> geometry;
  Output<VeloCandidates> candidates;
  Output<VeloHitLinks> hit_links;
  Output<VeloTracks> velo_tracks;
  Output<VeloTrackHits> velo_track_hits;

  Parameter<float> hit_tolerance{"hit_tolerance", 0.05F, "mm", "how far a hit may miss a line through resolution alone",
                                 0.001F,          10};
  Parameter<float> max_scatter{"max_scatter", 0.0075F, "rad", "the largest kink of a track along the beam", 0, 1};
  Parameter<float> scatter_per_slope{"scatter_per_slope", 0.06F, "rad", "what a unit of slope adds to that kink", 0, 1};
  Parameter<float> max_miss{"max_miss", 0.6F, "mm", "how far a hit may miss a line in any case", 0.001F, 100};
  Parameter<float> min_radius{"min_radius", 3.5F, "mm", "a track ends where it comes this close to the beam", 0, 100};
  Parameter<float> seed_azimuth{"seed_azimuth", 0.18F, "rad", "the azimuth between a seed's first two hits", 0, 1};
  Parameter<float> seed_offset{"seed_offset", 0.3F, "mm", "what is added to that, for tracks that miss the beam",
                               0.001F,        10};
  Parameter<float> offset_penalty{
      "offset_penalty", 15, "", "how much straighter a seed must be at the edge of that window", 0, 1e6};
  Parameter<float> roughness_factor{
      "roughness_factor", 16, "", "how much a hit's squared miss may exceed the track's mean", 0, 1e6};
  Parameter<float> min_roughness{
      "min_roughness", 0.12F, "", "the squared share of the tolerance that any track is allowed", 0, 1};
  Parameter<float> max_triplet_roughness{
      "max_triplet_roughness", 0.25F, "", "the squared share of the tolerance for a track of three hits", 0, 1};
  Parameter<float> max_shared_roughness{
      "max_shared_roughness", 0.005F, "", "the same, if another track uses one of the hits", 0, 1};
  Parameter<float> max_gap_roughness{"max_gap_roughness", 0.05F, "", "the same, for a seed that skips a layer", 0, 1};
  Parameter<uint32_t> max_missed_layers{
      "max_missed_layers", 1, "", "layers in a row that a track may have no hit in", 0, 25};

  Counter seeds_dropped{"velo_seeds_dropped", "seeds beyond the number of open tracks that a layer's hits allow for"};

  static constexpr uint32_t no_bid = ~0U;

  struct Work {
    Flags used;
    Span<VeloCandidate> open;
    /// For each hit of the layer, the best bid so far.
    Span<uint32_t> bids;
    /// The hits of a seed's middle layer that are not in use.
    Span<uint16_t> free_hits;
  };

  /// The event's tables.
  struct Event {
    Rows<VeloHit> hits;
    Rows<uint16_t> index;
    ClaimedRows<uint16_t> links;
    ClaimedRows<VeloCandidate> ended;
  };

  /// How far the softest track that we look for can miss its line, when it gets to a layer.
  BLAU_DEVICE float tolerance(const TrackState& line, const VeloLayer& layer) const {
    const float slope = max(abs(line.tx), abs(line.ty)) + 0.4F * min(abs(line.tx), abs(line.ty));
    const float kink = fma(scatter_per_slope, min(slope, layer.steepest_slope(line)), max_scatter);
    return min(fma(abs(line.z - layer.z()), kink, hit_tolerance), *max_miss);
  }

  /// Followed inwards, a track begins at the beam. Beyond it lie the hits of particles that flew the other way.
  BLAU_DEVICE bool meets_beam(const TrackState& line, const VeloLayer& layer) const {
    const float z = layer.z() + VeloLayer::half_depth;
    const float along_radius = fma(line.x_at(z), line.x, line.y_at(z) * line.y);
    return along_radius * abs(along_radius) < square(*min_radius) * fma(line.x, line.x, line.y * line.y);
  }

  /// The best bid is the lowest: confirmed tracks come first, then the smaller miss, then the earlier track.
  BLAU_DEVICE static uint32_t make_bid(const VeloCandidate& track, uint32_t place, float squared_miss) {
    return (track.hit_count == 3 ? 1U << 31 : 0) | (bit_cast<uint32_t>(squared_miss) & 0x7FFF0000) | place;
  }

  BLAU_DEVICE void bid_for_hit(const Event& event, const Work& work, const VeloLayer& layer, uint32_t place) const {
    VeloCandidate& track = work.open[place];
    const TrackState line = line_through(event.hits[track.before_last], event.hits[track.last]);
    if (meets_beam(line, layer)) {
      track.wanted = no_hit;
      track.missed_layers = max_missed_layers;
      return;
    }
    const float widest = tolerance(line, layer);
    // A track that has been straight so far is fast, and a far hit is then more likely another particle's.
    const float mean_roughness = track.roughness * fast_reciprocal(static_cast<float>(track.hit_count - 2));
    const float limit = square(widest) * min(1.F, fma(roughness_factor, mean_roughness, min_roughness));

    float best = limit, second_best = limit;
    uint32_t wanted = no_hit, twin = no_hit;
    const auto window = layer.around(line, widest);
    BLAU_NO_UNROLL
    for (uint32_t next = window.begin; next < window.end; ++next) {
      const uint32_t hit = layer.hit(next);
      const float squared_miss = squared_distance(line, event.hits[hit]);
      if (squared_miss < second_best) {
        twin = squared_miss < best ? wanted : hit;
        second_best = max(squared_miss, best);
        wanted = squared_miss < best ? hit : wanted;
        best = min(squared_miss, best);
      }
    }
    track.wanted = wanted;
    track.twin = twin != no_hit && are_twins(line, event.hits[wanted], event.hits[twin]) ? twin : no_hit;
    if (wanted != no_hit) atomic_min(work.bids[wanted - layer.begin()], make_bid(track, place, best));
  }

  /// Where sensors overlap, or a cluster was split, one particle leaves two hits in a layer. The spare ones would
  /// otherwise make a second copy of its track.
  BLAU_DEVICE bool are_twins(TrackState line, const VeloHit& hit, const VeloHit& other) const {
    line = {hit.x, hit.y, hit.z, line.tx, line.ty};
    return squared_distance(line, other) < square(2 * hit_tolerance);
  }

  BLAU_DEVICE void take_hit_if_won(const Event& event, const Work& work, const VeloLayer& layer, uint32_t place) const {
    VeloCandidate& track = work.open[place];
    const uint32_t hit = track.wanted;
    if (hit == no_hit || (work.bids[hit - layer.begin()] & 0xFFFF) != place) {
      ++track.missed_layers;
      return;
    }
    if (track.hit_count == 3) {
      for (const uint16_t seed_hit : track.seed) work.used.set(seed_hit);
    }
    work.used.set(hit);
    if (track.twin != no_hit) work.used.set(track.twin);
    event.links.set(hit, track.last);

    const TrackState line = line_through(event.hits[track.before_last], event.hits[track.last]);
    track.roughness += squared_distance(line, event.hits[hit]) * fast_reciprocal(square(tolerance(line, layer)));
    track.before_last = track.last;
    track.last = hit;
    ++track.hit_count;
    track.missed_layers = 0;
  }

  /// The straightest triplet of free hits around a middle one, if there is any.
  BLAU_DEVICE bool find_seed(const Event& event, const Work& work, const VeloLayer& outer_layer,
                             const VeloLayer& inner_layer, uint16_t middle, float max_roughness,
                             VeloCandidate& seed) const {
    const VeloHit centre = event.hits[middle];
    float best = max_roughness;
    uint16_t best_outer = no_hit, best_inner = no_hit;
    const float sideways = fma(seed_azimuth, abs(centre.x) + abs(centre.y), seed_offset);
    const auto outer_window = outer_layer.around(centre.x, centre.y, sideways);
    for (uint32_t next = outer_window.begin;; ++next) {
      // Skipping in a loop of its own keeps the threads of a warp in step for the search below.
      while (next < outer_window.end && work.used[outer_layer.hit(next)]) ++next;
      if (next >= outer_window.end) break;
      const uint32_t outer = outer_layer.hit(next);
      const VeloHit first = event.hits[outer];
      const TrackState line = line_through(first, centre);
      // Most particles come from the beam, so a line that passes beside it is more likely an accident.
      const float offset =
          fma(first.x, centre.y, -first.y * centre.x) * fast_reciprocal((abs(first.x) + abs(first.y)) * sideways);
      if (meets_beam(line, inner_layer)) continue;
      const float widest = tolerance(line, inner_layer);
      const float scale = fma(offset_penalty, square(offset), 1) * fast_reciprocal(square(widest));
      const auto window = inner_layer.around(line, widest);
      BLAU_NO_UNROLL
      for (uint32_t place = window.begin; place < window.end; ++place) {
        const uint32_t inner = inner_layer.hit(place);
        const float roughness = squared_distance(line, event.hits[inner]) * scale;
        if (roughness < best && !work.used[inner]) {
          best = roughness;
          best_outer = outer;
          best_inner = inner;
        }
      }
    }
    seed = {{best_outer, middle, best_inner}, middle, best_inner, no_hit, no_hit, 3, 0, best};
    return best_inner != no_hit;
  }

  /// Adds seeds whose innermost hit is in the given layer, and returns the new number of open tracks.
  BLAU_DEVICE uint32_t add_seeds(auto& group, const Event& event, const Work& work, uint32_t layer,
                                 uint32_t open) const {
    const VeloLayer inner(event.index, *geometry, layer);
    const VeloLayer middle(event.index, *geometry, layer + 1);
    const VeloLayer outer(event.index, *geometry, layer + 2);
    const uint32_t free_hits = group.append(
        middle.size(), [&](uint32_t hit) { return !work.used[middle.begin() + hit]; },
        [&](uint32_t hit, uint32_t slot) { work.free_hits[slot] = middle.begin() + hit; });
    const uint32_t seeds = group.append_made(
        Type<VeloCandidate>{}, free_hits,
        [&](uint32_t hit, VeloCandidate& seed) {
          if (find_seed(event, work, outer, inner, work.free_hits[hit], 1, seed)) return true;
          if (layer + 3 >= velo_layers || max_gap_roughness == 0) return false;
          return find_seed(event, work, VeloLayer(event.index, *geometry, layer + 3), inner, work.free_hits[hit],
                           max_gap_roughness, seed);
        },
        [&](uint32_t slot, const VeloCandidate& seed) {
          if (open + slot >= work.open.size()) return seeds_dropped.raise(group);
          work.open[open + slot] = seed;
        });
    return min(open + seeds, work.open.size());
  }

  /// Returns the number of candidates, which are then all in `event.ended`.
  BLAU_DEVICE uint32_t sweep(auto& group, const Event& event, const Work& work) const {
    uint32_t open = 0, ended = 0;
    work.used.clear(group);
    for (uint32_t number = velo_layers - 2; number-- > 0;) {
      const VeloLayer layer(event.index, *geometry, number);
      group.fill(work.bids.part(0, layer.size()), no_bid);
      group.for_each(open, [&](uint32_t place) { bid_for_hit(event, work, layer, place); });
      group.for_each(open, [&](uint32_t place) { take_hit_if_won(event, work, layer, place); });
      ended += group.append(
          open, [&](uint32_t place) { return work.open[place].missed_layers > max_missed_layers; },
          [&](uint32_t place, uint32_t slot) { event.ended.set(ended + slot, work.open[place]); });
      open = group.keep_if(work.open.part(0, open),
                           [&](const VeloCandidate& track) { return track.missed_layers <= max_missed_layers; });
      open = add_seeds(group, event, work, number, open);
    }
    group.for_each(open, [&](uint32_t place) { event.ended.set(ended + place, work.open[place]); });
    return ended + open;
  }

  /// The number of hits that a candidate brings to the output: 0 if it is no track.
  BLAU_DEVICE uint32_t accepted_hits(const VeloCandidate& candidate, const Flags& used) const {
    if (candidate.hit_count > 3) return candidate.hit_count;
    const uint32_t shared = used[candidate.seed[0]] + used[candidate.seed[1]] + used[candidate.seed[2]];
    return shared < 2 && candidate.roughness < (shared == 0 ? max_triplet_roughness : max_shared_roughness) ? 3 : 0;
  }

  BLAU_DEVICE void store_tracks(auto& group, const Event& event, const Flags& used, uint32_t ended) const {
    const auto size_of = [&](uint32_t place) { return accepted_hits(event.ended[place], used); };
    const auto tracks =
        velo_tracks.claim(group, group.count(ended, [&](uint32_t place) { return size_of(place) > 0; }));
    if (!tracks) return;
    const auto track_hits = velo_track_hits.claim(group, group.sum(ended, size_of));
    if (!track_hits) return;

    group.append_made(
        Type<VeloCandidate>{}, ended,
        [&](uint32_t place, VeloCandidate& candidate) {
          return accepted_hits(candidate = event.ended[place], used) > 0;
        },
        [&](uint32_t slot, const VeloCandidate& candidate) { event.ended.set(slot, candidate); });
    group.scan(
        tracks.size(), [&](uint32_t track) -> uint32_t { return event.ended[track].hit_count; },
        [&](uint32_t track, uint32_t first_hit) {
          const VeloCandidate candidate = event.ended[track];
          tracks.set(track, {first_hit, candidate.hit_count});
          for (uint32_t hit = candidate.last; hit != candidate.seed[2]; hit = event.links[hit]) {
            track_hits.set(first_hit++, hit);
          }
          track_hits.set(first_hit, candidate.seed[2]);
          track_hits.set(first_hit + 1, candidate.seed[1]);
          track_hits.set(first_hit + 2, candidate.seed[0]);
        });
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto hits = velo_hits.of(group);
    if (hits.size() == 0) return;
    // A hit is the middle of at most one seed.
    const Event event{hits, hit_index.of(group), hit_links.claim(group, hits.size()),
                      candidates.claim(group, hits.size())};
    if (!event.links || !event.ended) return;

    const uint32_t fullest_layer =
        ~group.best_of(velo_layers, [&](uint32_t layer) { return ~VeloLayer(event.index, *geometry, layer).size(); });
    const auto layout = [&](Scratch& scratch) {
      return Work{Flags(scratch, hits.size()), scratch.take<VeloCandidate>(min(fullest_layer * 5 / 4 + 32, 0xFFFFU)),
                  scratch.take<uint32_t>(fullest_layer), scratch.take<uint16_t>(fullest_layer)};
    };
    group.with_scratch(layout,
                       [&](const auto& work) { store_tracks(group, event, work.used, sweep(group, event, work)); });
  }
};

}  // namespace blau
