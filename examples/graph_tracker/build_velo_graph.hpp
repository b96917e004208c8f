#pragma once

// Pairs each hit with those at a similar azimuth in the next two layers. A track has at least three hits, so only the
// pairs that are in line with another become edges of the graph: about one in five.

#include "stream/tasks.hpp"
#include "velo_graph.hpp"

namespace blau {

/// In order of their starts. Their number grows with the square of the hits.
struct VeloPairs : Table<VeloEdge> {
  static constexpr TableInfo info{.name = "velo_pairs", .typical_rows = 26000, .max_rows = 600000};
};

struct VeloPairsOfHits : Table<Range> {
  static constexpr TableInfo info{"velo_pairs_of_hits", VeloHits::info.typical_rows, VeloHits::info.max_rows};
};

struct BuildVeloGraph : Algorithm {
  static constexpr const char* name = "build_velo_graph";
  static constexpr const char* purpose = "Lists the pairs of VELO hits that may be part of a track";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t scratch_bytes = 40 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 4;

  Input<VeloHits> velo_hits;
  Input<VeloHitIndex> hit_index;
  Condition<VeloGeometry> geometry;
  Workspace<VeloPairs> velo_pairs;
  Workspace<VeloPairsOfHits> pairs_of_hits;
  Output<VeloEdges> velo_edges;
  Output<VeloArrivals> velo_arrivals;
  Output<VeloNodes> velo_nodes;

  Counter windows_narrowed{"velo_graph_windows_narrowed", "events in which a hit had over 32 in a window to pair with"};

  static constexpr uint32_t max_window_hits = 32;

  /// Calls visit(the other hit).
  BLAU_DEVICE static void for_each_partner(const Rows<VeloHit>& hits, const VeloLayers& layers, const VeloHit& hit,
                                           auto&& visit) {
    // Of the azimuth between the hits. Few tracks skip a layer, so only those from the beam may.
    constexpr float max_tangent = 0.2F, max_skipping_tangent = 0.03F, max_slope = 0.55F;
    const uint32_t next = velo_layer_of(hit) + 1;
    for (uint32_t number = next; number < min(next + 2, velo_layers); ++number) {
      const float tangent = number == next ? max_tangent : max_skipping_tangent;
      const VeloLayer layer = layers[number];
      const VeloLayer::Window window = layer.around(hit.x, hit.y, tangent * (abs(hit.x) + abs(hit.y)));
      layers.note(window);
      BLAU_NO_UNROLL
      for (uint32_t place = window.begin; place < window.end; ++place) {
        const VeloHit other = hits[layer.hit(place)];
        const bool is_near = abs(hit.x * other.y - hit.y * other.x) < tangent * (hit.x * other.x + hit.y * other.y);
        const float reach = max_slope * max(0.F, other.z - hit.z);
        if (is_near && square(other.x - hit.x) + square(other.y - hit.y) < square(reach)) visit(layer.hit(place));
      }
    }
  }

  /// The hits are searched twice: to count their pairs, and then to write them.
  BLAU_DEVICE ClaimedRows<VeloEdge> pair_hits(auto& group, const Rows<VeloHit>& hits,
                                              const ClaimedRows<Range>& ranges) const {
    const VeloLayers layers(group, hit_index.of(group), *geometry, max_window_hits);
    const auto count_partners = [&](uint32_t hit) {
      uint32_t partners = 0;
      for_each_partner(hits, layers, hits[hit], [&](uint32_t /*other*/) { ++partners; });
      ranges.set(hit, {0, partners});
    };
    group.for_each(hits.size(), count_partners);
    if (layers.has_narrowed_window()) group.once([&] { windows_narrowed.raise(group); });
    const uint32_t total = group.scan(
        hits.size(), [&](uint32_t hit) { return ranges[hit].size; },
        [&](uint32_t hit, uint32_t begin) { ranges.set(hit, {begin, ranges[hit].size}); });

    const auto pairs = velo_pairs.claim(group, total);
    if (!pairs) return {};
    group.for_each(hits.size(), [&](uint32_t hit) {
      uint32_t row = ranges[hit].begin;
      for_each_partner(hits, layers, hits[hit],
                       [&](uint32_t other) { pairs.set(row++, edge_between(hits, hit, other)); });
    });
    return pairs;
  }

  BLAU_DEVICE static void mark_joints(auto& group, const Rows<VeloEdge>& pairs, const Rows<Range>& ranges,
                                      const Flags& is_joined) {
    is_joined.clear(group);
    group.for_each(pairs.size(), [&](uint32_t row) {
      const VeloEdge pair = pairs[row];
      const Range following = ranges[pair.end];
      BLAU_NO_UNROLL
      for (uint32_t other = following.begin; other < following.begin + following.size; ++other) {
        if (!are_in_line(pair, pairs[other])) continue;
        is_joined.set(row);
        is_joined.set(other);
      }
    });
  }

  /// Makes edges of the marked pairs, and tells each node which leave it.
  BLAU_DEVICE ClaimedRows<VeloEdge> keep_joined(auto& group, const Rows<VeloEdge>& pairs, const Rows<Range>& ranges,
                                                const Flags& is_joined, const ClaimedRows<VeloNode>& nodes) const {
    const auto edges = velo_edges.claim(group, group.count(pairs.size(), [&](uint32_t row) { return is_joined[row]; }));
    if (!edges) return {};
    const auto for_each_joined = [&](uint32_t hit, auto&& visit) {
      const Range range = ranges[hit];
      for_each_passing(
          range.size, [&](uint32_t step) { return is_joined[range.begin + step]; },
          [&](uint32_t step) { visit(range.begin + step); });
    };
    group.scan(
        nodes.size(),
        [&](uint32_t hit) {
          uint32_t joined = 0;
          for_each_joined(hit, [&](uint32_t /*row*/) { ++joined; });
          return joined;
        },
        [&](uint32_t hit, uint16_t first) {
          uint16_t past = first;
          for_each_joined(hit, [&](uint32_t row) { edges.set(past++, pairs[row]); });
          nodes.set(hit, {first, past});
        });
    return edges;
  }

  BLAU_DEVICE void list_arrivals(auto& group, const Rows<VeloEdge>& edges, const ClaimedRows<VeloNode>& nodes) const {
    const auto arrivals = velo_arrivals.claim(group, edges.size());
    if (!arrivals) return;
    const auto layout = [&](Scratch& scratch) { return BinSort(scratch, edges.size(), nodes.size(), 0); };
    group.with_scratch(layout, [&](const auto& by_end) {
      group.for_each(edges.size(), [&](uint32_t row) { by_end.keys[row] = edges[row].end; });
      by_end.count(group);
      by_end.place(group, [&](uint32_t row, uint32_t place) { arrivals.set(place, row); });
      group.for_each(nodes.size(), [&](uint32_t hit) {
        VeloNode node = nodes[hit];
        node.first_arriving = by_end.first(hit);
        node.past_arriving = by_end.first(hit + 1);
        nodes.set(hit, node);
      });
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto hits = velo_hits.of(group);
    if (hits.size() == 0) return;
    const auto ranges = pairs_of_hits.claim(group, hits.size());
    if (!ranges) return;
    const auto pairs = pair_hits(group, hits, ranges);
    if (!pairs) return;
    const auto nodes = velo_nodes.claim(group, hits.size());
    if (!nodes) return;

    ClaimedRows<VeloEdge> edges;
    group.with_scratch([&](Scratch& scratch) { return Flags(scratch, pairs.size()); },
                       [&](const auto& is_joined) {
                         mark_joints(group, pairs, ranges, is_joined);
                         edges = keep_joined(group, pairs, ranges, is_joined, nodes);
                       });
    if (edges) list_arrivals(group, edges, nodes);
  }
};

}  // namespace blau
