#pragma once

// Joins the edges that the network believes in. Each hit chooses its best leaving edge, and accepts one of those that
// chose it. Accepted edges that are in line form chains, and a chain of three or more hits is a track.

#include "velo_graph.hpp"

namespace blau {

struct JoinVeloEdges : Algorithm {
  static constexpr const char* name = "join_velo_edges";
  static constexpr const char* purpose = "Makes VELO tracks of the pairs of hits that a graph network has scored";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t scratch_bytes = 32 << 10;

  VeloGraphInput velo_graph;
  Input<VeloEdgeScores> edge_scores;
  Output<VeloTracks> velo_tracks;
  Output<VeloTrackHits> velo_track_hits;

  Parameter<float> min_score{"min_score", 0, "", "the lowest log-odds of an edge in a track", -100, 100};

  static constexpr uint16_t no_edge = 0xFFFF;

  /// For each hit.
  struct Work {
    Span<uint16_t> chosen, accepted;
    /// The hits of the track that starts there, or 0.
    Span<uint8_t> length;
  };

  struct Event {
    VeloGraph graph;
    Rows<float> scores;
  };

  BLAU_DEVICE uint32_t choose(const Event& event, uint32_t hit) const {
    uint32_t best = no_edge;
    float best_score = min_score;
    event.graph.for_each_leaving(hit, [&](uint32_t row) {
      if (!(event.scores[row] > best_score)) return;
      best = row;
      best_score = event.scores[row];
    });
    return best;
  }

  /// Calls visit(row) for the edges that arrive at a hit, and were chosen by their starts.
  BLAU_DEVICE static void for_each_offer(const Event& event, const Work& work, uint32_t hit, auto&& visit) {
    event.graph.for_each_arriving(hit, [&](uint32_t row) {
      if (work.chosen[event.graph.edges[row].start] == row) visit(row);
    });
  }

  /// An edge that goes on from another comes first. Otherwise a particle with two hits in a layer, where sensors
  /// overlap, could arrive at one and leave from the other.
  BLAU_DEVICE static uint32_t accept(const Event& event, const Work& work, uint32_t hit) {
    uint32_t best = no_edge;
    uint64_t best_rank = 0;
    for_each_offer(event, work, hit, [&](uint32_t row) {
      const VeloEdge edge = event.graph.edges[row];
      bool goes_on = false;
      for_each_offer(event, work, edge.start,
                     [&](uint32_t earlier) { goes_on = goes_on || are_in_line(event.graph.edges[earlier], edge); });
      const uint64_t rank = uint64_t{goes_on} << 32 | ordered_bits(event.scores[row]);
      if (rank <= best_rank) return;
      best = row;
      best_rank = rank;
    });
    return best;
  }

  /// The accepted edge that leaves a hit, if there is one.
  BLAU_DEVICE static uint32_t leaving(const Event& event, const Work& work, uint32_t hit) {
    const uint32_t row = work.chosen[hit];
    return row != no_edge && work.accepted[event.graph.edges[row].end] == row ? row : no_edge;
  }

  BLAU_DEVICE static bool are_joined(const Event& event, uint32_t row, uint32_t next) {
    return row != no_edge && next != no_edge && are_in_line(event.graph.edges[row], event.graph.edges[next]);
  }

  /// Calls visit(row) for the edges of the chain that starts at a hit, if one does.
  BLAU_DEVICE static void follow(const Event& event, const Work& work, uint32_t hit, auto&& visit) {
    uint32_t row = leaving(event, work, hit);
    if (are_joined(event, work.accepted[hit], row)) return;
    while (row != no_edge) {
      visit(row);
      const uint32_t next = leaving(event, work, event.graph.edges[row].end);
      row = are_joined(event, row, next) ? next : no_edge;
    }
  }

  BLAU_DEVICE static uint32_t track_length(const Event& event, const Work& work, uint32_t first_hit) {
    uint32_t hits = 1;
    follow(event, work, first_hit, [&](uint32_t /*row*/) { ++hits; });
    return hits >= 3 ? hits : 0;
  }

  BLAU_DEVICE void store_tracks(auto& group, const Event& event, const Work& work) const {
    const uint32_t hits = work.length.size();
    const auto length_at = [&](uint32_t hit) -> uint32_t { return work.length[hit]; };
    const auto starts_track = [&](uint32_t hit) { return length_at(hit) > 0; };
    const auto tracks = velo_tracks.claim(group, group.count(hits, starts_track));
    if (!tracks) return;
    const auto track_hits = velo_track_hits.claim(group, group.sum(hits, length_at));
    if (!track_hits) return;

    // Until its hits have their rows, a track holds the first of them.
    group.append(hits, starts_track, [&](uint32_t hit, uint32_t track) { tracks.set(track, {hit, length_at(hit)}); });
    group.scan(
        tracks.size(), [&](uint32_t track) { return tracks[track].hit_count; },
        [&](uint32_t track, uint32_t place) {
          const uint32_t hit = tracks[track].first_hit;
          tracks.set(track, {place, length_at(hit)});
          track_hits.set(place, hit);
          follow(event, work, hit, [&](uint32_t row) { track_hits.set(++place, event.graph.edges[row].end); });
        });
  }

  BLAU_DEVICE void run(auto& group) const {
    const Event event{velo_graph.of(group), edge_scores.of(group)};
    const uint32_t hits = event.graph.nodes.size();
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint16_t>(hits), scratch.take<uint16_t>(hits), scratch.take<uint8_t>(hits)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.for_each(hits, [&](uint32_t hit) { work.chosen[hit] = choose(event, hit); });
      group.for_each(hits, [&](uint32_t hit) { work.accepted[hit] = accept(event, work, hit); });
      group.for_each(hits, [&](uint32_t hit) { work.length[hit] = track_length(event, work, hit); });
      store_tracks(group, event, work);
    });
  }
};

}  // namespace blau
