#pragma once

// VELO tracks, by a sweep over the layers from the far end, where tracks lie furthest apart. It follows the idea of
// search by triplet (Campora Perez, Neufeld and Riscos Nunez, 2019).
//
// At each layer, the open tracks first bid for the hit nearest to their line, and each hit goes to its best bidder.
// Then the hits that are still free in the last three layers seed new tracks. Three hits line up by chance now and
// then, so a seed takes its hits out of use only when a fourth confirms it. One that is never confirmed is kept if it
// is straight, and no confirmed track came to use its hits.

#include "device/velo/velo_seeder.hpp"

namespace blau {

struct FindVeloTracks : Algorithm {
  static constexpr const char* name = "find_velo_tracks";
  static constexpr const char* purpose = "Finds straight tracks in the VELO, by seeding with three hits and extending";
  static constexpr uint32_t threads = 128;
  static constexpr uint32_t scratch_bytes = 15 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 10;

  Input<VeloHits> velo_hits;
  Input<VeloHitIndex> hit_index;
  Condition<VeloGeometry> geometry;
  Workspace<VeloCandidates> candidates;
  Workspace<VeloHitLinks> hit_links;
  Output<VeloTracks> velo_tracks;
  Output<VeloTrackHits> velo_track_hits;

  Parameter<float> hit_tolerance{"hit_tolerance", 0.05F, "mm", "how far a hit may miss a line through resolution alone",
                                 0.001F,          10};
  Parameter<float> max_scatter{"max_scatter", 0.0075F, "rad", "the largest kink of a track along the beam", 0, 1};
  Parameter<float> scatter_per_slope{"scatter_per_slope", 0.06F, "rad", "what a unit of slope adds to that kink", 0, 1};
  Parameter<float> max_miss{"max_miss", 0.6F, "mm", "how far a hit may miss a line in any case", 0.001F, 100};
  Parameter<float> min_radius{"min_radius", 3.5F, "mm", "a track ends where it comes this close to the beam", 0, 100};
  Parameter<float> seed_azimuth{"seed_azimuth", 0.18F, "rad", "the azimuth between a seed's first two hits", 0, 1};
  Parameter<float> gap_seed_azimuth{"gap_seed_azimuth", 0.03F, "rad", "the same, for a seed that skips a layer", 0, 1};
  Parameter<float> seed_offset{"seed_offset", 0.3F, "mm", "what is added to those, for tracks that miss the beam",
                               0.001F,        10};
  Parameter<float> busy_hits{
      "busy_hits", 8000, "", "in an event with more hits, the seeds' azimuths shrink by the square of the ratio",
      1,           1e6F};
  Parameter<float> offset_penalty{
      "offset_penalty", 2, "", "how much straighter a seed must be at the edge of that window", 0, 1e6};
  Parameter<float> max_seed_slope{"max_seed_slope", 0.55F, "rad", "the largest slope of a seed", 0, 100};
  Parameter<float> roughness_factor{
      "roughness_factor", 16, "", "how much a hit's squared miss may exceed the track's mean", 0, 1e6};
  Parameter<float> min_roughness{
      "min_roughness", 0.12F, "", "the squared share of the tolerance that any track is allowed", 0, 1};
  Parameter<float> max_triplet_roughness{
      "max_triplet_roughness", 0.25F, "", "the squared share of the tolerance for a track of three hits", 0, 1};
  Parameter<float> max_shared_roughness{
      "max_shared_roughness", 0.005F, "", "the same, if another track uses one of the hits", 0, 1};
  Parameter<float> gap_tolerance{
      "gap_tolerance", 0.22F, "", "the share of the tolerance for a seed that skips a layer", 0, 1};
  Parameter<uint32_t> max_missed_layers{
      "max_missed_layers", 1, "", "layers in a row that a track may have no hit in", 0, 25};
  Parameter<uint32_t> max_window_hits{
      "max_window_hits", 32, "", "a window with more hits is narrowed to so many, which bounds the time", 1, 32};

  Counter windows_narrowed{"velo_windows_narrowed", "events in which a window held more than max_window_hits"};
  Counter busy{"velo_busy", "events with more than busy_hits, whose seeds were narrowed"};
  Counter seeds_dropped{"velo_seeds_dropped", "seeds beyond the number of open tracks that a layer's hits allow for"};

  static constexpr uint32_t no_bid = ~0U;

  /// A candidate while it is being followed.
  struct alignas(16) OpenTrack {
    uint16_t before_last, last;
    /// The hit that it has bid for in this layer, and a second one that looks like the same particle's.
    uint16_t wanted, twin;
    /// Its row among the candidates.
    uint16_t row;
    uint8_t hit_count, missed_layers;
    float roughness;
  };

  struct Work {
    Flags used;
    Span<OpenTrack> open;
    /// For each open track, what the hit that it wants would add to its roughness.
    Span<float> added_roughness;
    /// For each hit of the layer, the best bid so far.
    Span<uint32_t> bids;
    VeloSeeder::Work seeding;
  };

  /// The event's tables.
  struct Event {
    Rows<VeloHit> hits;
    VeloLayers layers;
    ClaimedRows<uint16_t> links;
    ClaimedRows<VeloCandidate> candidates;
  };

  BLAU_DEVICE VeloTolerance tolerance() const {
    return {hit_tolerance, max_scatter, scatter_per_slope, max_miss, min_radius};
  }

  /// The pairs to try grow with the square of the hits, and in a crowd those far apart are nearly all chance.
  BLAU_DEVICE VeloSeedCuts seed_cuts(uint32_t hits) const {
    const float share = square(min(1.F, busy_hits * fast_reciprocal(static_cast<float>(hits))));
    return {share * seed_azimuth, share * gap_seed_azimuth, seed_offset, offset_penalty, max_seed_slope, gap_tolerance};
  }

  /// Sorts by the miss, to 1%, and then by a number of 16 bits.
  BLAU_DEVICE static uint32_t miss_key(float squared_miss, uint32_t number) {
    return (bit_cast<uint32_t>(squared_miss) & 0xFFFF0000) | number;
  }

  /// Where an open track looks for its next hit.
  struct Aim {
    TrackState line;
    /// The widest miss of any track, and the square of this one's.
    float widest, limit;
    VeloLayer::Window window;
    uint32_t has_ended;
  };

  BLAU_DEVICE Aim aim(const Event& event, const VeloLayer& layer, const OpenTrack& track) const {
    const TrackState line = line_through(event.hits[track.before_last], event.hits[track.last]);
    const bool has_ended = tolerance().meets_beam(layer, line);
    const float widest = tolerance().at(layer, line);
    // A track that has been straight so far is fast, and a far hit is then more likely another particle's.
    const float mean_roughness = track.roughness * fast_reciprocal(static_cast<float>(track.hit_count - 2));
    const float limit = square(widest) * min(1.F, fma(roughness_factor, mean_roughness, min_roughness));
    const VeloLayer::Window window = layer.around(line, widest);
    return {line, widest, limit, has_ended ? VeloLayer::Window{} : window, has_ended};
  }

  BLAU_DEVICE void bid_for_hit(const Event& event, const Work& work, const VeloLayer& layer, uint32_t place,
                               const Aim& aimed) const {
    const auto& [line, widest, limit, window, has_ended] = aimed;
    OpenTrack track = work.open[place];
    uint32_t best = miss_key(limit, no_hit), second_best = best;
    event.layers.note(window);
    BLAU_NO_UNROLL
    for (uint32_t next = window.begin; next < window.end; ++next) {
      const uint32_t key = miss_key(squared_distance(line, event.hits[layer.hit(next)]), layer.hit(next));
      second_best = min(second_best, max(best, key));
      best = min(best, key);
    }
    track.wanted = static_cast<uint16_t>(best);
    track.twin = static_cast<uint16_t>(second_best);
    if (track.twin != no_hit && !are_twins(line, event.hits[track.wanted], event.hits[track.twin])) track.twin = no_hit;
    if (has_ended != 0) track.missed_layers = max_missed_layers;
    work.open[place] = track;
    if (track.wanted == no_hit) return;

    work.added_roughness[place] = bit_cast<float>(best) * fast_reciprocal(square(widest));
    // The best bid is the lowest: confirmed tracks come first, then the smaller miss, then the earlier track.
    atomic_min(work.bids[track.wanted - layer.begin()],
               (track.hit_count == 3 ? 1U << 31 : 0) | miss_key(bit_cast<float>(best), place));
  }

  /// Where sensors overlap, or a cluster was split, one particle leaves two hits in a layer. The spare ones would
  /// otherwise make a second copy of its track.
  BLAU_DEVICE bool are_twins(TrackState line, const VeloHit& hit, const VeloHit& other) const {
    line = {hit.x, hit.y, hit.z, line.tx, line.ty};
    return squared_distance(line, other) < square(2 * hit_tolerance);
  }

  /// Gives a track the hit that it has won, if any, and says whether it goes on.
  BLAU_DEVICE bool settle_bid(const Event& event, const Work& work, const VeloLayer& layer, uint32_t place,
                              OpenTrack& track) const {
    track = work.open[place];
    const uint32_t hit = track.wanted;
    if (hit == no_hit || (work.bids[hit - layer.begin()] & 0xFFFF) != place) {
      if (++track.missed_layers <= max_missed_layers) return true;
      close(event, track);
      return false;
    }
    if (track.hit_count == 3) {
      for (const uint16_t seed_hit : event.candidates[track.row].seed) work.used.set(seed_hit);
    }
    work.used.set(hit);
    if (track.twin != no_hit) work.used.set(track.twin);
    event.links.set(hit, track.last);
    track.roughness += work.added_roughness[place];
    track.before_last = track.last;
    track.last = hit;
    ++track.hit_count;
    track.missed_layers = 0;
    return true;
  }

  BLAU_DEVICE static void close(const Event& event, const OpenTrack& track) {
    if (track.hit_count == 3) return;
    event.candidates.set(track.row, {event.candidates[track.row].seed, track.last, track.hit_count, track.roughness});
  }

  /// Extends the open tracks into a layer, and returns how many stay open.
  BLAU_DEVICE uint32_t extend(auto& group, const Event& event, const Work& work, const VeloLayer& layer,
                              uint32_t open) const {
    group.for_each(layer.size(), [&](uint32_t hit) { work.bids[hit] = no_bid; });
    const auto take_aim = [&](uint32_t place, Aim& aimed) { aimed = aim(event, layer, work.open[place]); };
    group.for_each_in_stages(Type<Aim>{}, open, InLanes{take_aim},
                             [&](uint32_t place, const Aim& aimed) { bid_for_hit(event, work, layer, place, aimed); });
    return group.append_made(
        Type<OpenTrack>{}, open,
        [&](uint32_t place, OpenTrack& track) { return settle_bid(event, work, layer, place, track); },
        [&](uint32_t place, const OpenTrack& track) { work.open[place] = track; });
  }

  /// Returns the number of candidates.
  BLAU_DEVICE uint32_t sweep(auto& group, const Event& event, const Work& work) const {
    uint32_t open = 0, rows = 0;
    const VeloSeedCuts cuts = seed_cuts(event.hits.size());
    if (static_cast<float>(event.hits.size()) > busy_hits) group.once([&] { busy.raise(group); });
    work.used.clear(group);
    for (uint32_t layer = velo_layers - 2; layer-- > 0;) {
      open = extend(group, event, work, event.layers[layer], open);
      const VeloSeeder seeder(event.layers, layer, event.hits, work.used, work.seeding, tolerance(), cuts);
      const uint32_t room = work.open.size() - open;
      const uint32_t seeds = seeder.find(group, [&](uint32_t number, const VeloCandidate& seed) {
        if (number >= room) return seeds_dropped.raise(group);
        const auto row = static_cast<uint16_t>(rows + number);
        event.candidates.set(row, seed);
        work.open[open + number] = {seed.seed[1], seed.last, no_hit, no_hit, row, 3, 0, seed.roughness};
      });
      open += min(seeds, room);
      rows += min(seeds, room);
    }
    group.for_each(open, [&](uint32_t place) { close(event, work.open[place]); });
    if (event.layers.has_narrowed_window()) group.once([&] { windows_narrowed.raise(group); });
    return rows;
  }

  /// The number of hits that a candidate brings to the output: 0 if it is no track.
  BLAU_DEVICE uint32_t accepted_hits(const VeloCandidate& candidate, const Flags& used) const {
    if (candidate.hit_count > 3) return candidate.hit_count;
    const uint32_t shared = used[candidate.seed[0]] + used[candidate.seed[1]] + used[candidate.seed[2]];
    return shared < 2 && candidate.roughness < (shared == 0 ? max_triplet_roughness : max_shared_roughness) ? 3 : 0;
  }

  BLAU_DEVICE void store_tracks(auto& group, const Event& event, const Flags& used, uint32_t rows) const {
    const auto size_of = [&](uint32_t place) { return accepted_hits(event.candidates[place], used); };
    const auto tracks = velo_tracks.claim(group, group.count(rows, [&](uint32_t place) { return size_of(place) > 0; }));
    if (!tracks) return;
    const auto track_hits = velo_track_hits.claim(group, group.sum(rows, size_of));
    if (!track_hits) return;

    group.append_made(
        Type<VeloCandidate>{}, rows,
        [&](uint32_t place, VeloCandidate& candidate) {
          return accepted_hits(candidate = event.candidates[place], used) > 0;
        },
        [&](uint32_t slot, const VeloCandidate& candidate) { event.candidates.set(slot, candidate); });
    group.scan(
        tracks.size(), [&](uint32_t track) -> uint32_t { return event.candidates[track].hit_count; },
        [&](uint32_t track, uint32_t first_hit) {
          const VeloCandidate candidate = event.candidates[track];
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
    const Event event{hits, VeloLayers(group, hit_index.of(group), *geometry, max_window_hits),
                      hit_links.claim(group, hits.size()), candidates.claim(group, hits.size())};
    if (!event.links || !event.candidates) return;

    const uint32_t fullest_layer =
        ~group.best_of(velo_layers, [&](uint32_t layer) { return ~event.layers[layer].size(); });
    const auto layout = [&](Scratch& scratch) {
      const uint32_t most_open = min(fullest_layer * 5 / 4 + 32, 0xFFFFU);
      return Work{Flags(scratch, hits.size()), scratch.take<OpenTrack>(most_open), scratch.take<float>(most_open),
                  scratch.take<uint32_t>(fullest_layer), VeloSeeder::Work(scratch, fullest_layer)};
    };
    group.with_scratch(layout,
                       [&](const auto& work) { store_tracks(group, event, work.used, sweep(group, event, work)); });
  }
};

}  // namespace blau
