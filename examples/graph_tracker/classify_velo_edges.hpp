#pragma once

// Scores the edges of the VELO's graph by passing messages between them.
//
// An edge has a state of a few numbers, made at first from its own geometry. In each round it hears the states of three
// kinds of neighbour: the edges joined before it, those joined after it, and its rivals, which have the same start or
// the same end. Of each kind it keeps the largest value of each number, and two dense layers then update its state.
// After three rounds it knows of the three edges on either side, and the state gives its score.

#include "edge_network.hpp"
#include "velo_graph.hpp"

namespace blau {

struct alignas(16) EdgeState {
  Numbers<EdgeNetwork::state> values;
};

/// Two for each edge: a round reads one, and writes the other.
struct EdgeStates : Table<EdgeState> {
  static constexpr TableInfo info{"edge_states", 2 * VeloEdges::info.typical_rows, 2 * VeloEdges::info.max_rows};
};

struct ClassifyVeloEdges : Algorithm {
  static constexpr const char* name = "classify_velo_edges";
  static constexpr const char* purpose = "Scores pairs of VELO hits with a graph network";
  static constexpr uint32_t threads = 256;
  static constexpr uint32_t groups_per_multiprocessor = 3;

  Input<VeloHits> velo_hits;
  VeloGraphInput velo_graph;
  Condition<EdgeNetwork> network;
  Workspace<EdgeStates> edge_states;
  Output<VeloEdgeScores> edge_scores;

  static constexpr uint32_t width = EdgeNetwork::state;

  /// Each is divided by a typical value, so that training starts from numbers near 0.
  BLAU_DEVICE static Numbers<EdgeNetwork::edge_features> describe(const Rows<VeloHit>& hits, const VeloEdge& edge) {
    const VeloHit start = hits[edge.start], end = hits[edge.end];
    const float slope = sqrt(square(edge.tx) + square(edge.ty)) + 0.001F;
    // Where its line comes closest to the z axis.
    const float beam_distance = abs(start.x * edge.ty - start.y * edge.tx) / slope;
    const float beam_z = start.z - (start.x * edge.tx + start.y * edge.ty) / square(slope);
    return {log((beam_distance + 0.03F * mm) / (0.3F * mm)),
            log((abs(beam_z) + 30 * mm) / (100 * mm)),
            log(slope / 0.06F),
            log((end.z - start.z) / (40 * mm)),
            log(sqrt(square(start.x) + square(start.y)) / (12 * mm)),
            log(sqrt(square(end.x) + square(end.y)) / (12 * mm)),
            start.z / (300 * mm),
            static_cast<float>(velo_layer_of(end) - velo_layer_of(start) - 1)};
  }

  BLAU_DEVICE static Numbers<EdgeNetwork::joint_features> describe(const VeloEdge& one, const VeloEdge& other) {
    return {log((sqrt(squared_kink(one, other)) + 0.0003F) / 0.002F), log((one.slack + other.slack) / 0.015F)};
  }

  /// `state_of(row)` gives the states from before the round.
  BLAU_DEVICE static EdgeState next_state(const EdgeNetwork::Round& round, const VeloGraph& graph, uint32_t row,
                                          const auto& state_of) {
    enum Part : uint32_t { own = 0, before = width, after = 2 * width, rivals = 3 * width };
    Numbers<4 * width> heard{};
    const auto hear = [&](Part part, uint32_t other, const Numbers<width>& added) {
      const EdgeState sender = state_of(other);
      BLAU_UNROLL
      for (uint32_t at = 0; at < width; ++at) heard[part + at] = max(heard[part + at], sender.values[at] + added[at]);
    };
    const VeloEdge edge = graph.edges[row];
    const auto hear_if_joined = [&](Part part, uint32_t other) {
      const VeloEdge neighbour = graph.edges[other];
      if (are_in_line(edge, neighbour)) hear(part, other, round.joint(describe(edge, neighbour)));
    };
    const auto hear_rival = [&](uint32_t other) {
      if (other != row) hear(rivals, other, {});
    };
    graph.for_each_arriving(edge.start, [&](uint32_t other) { hear_if_joined(before, other); });
    graph.for_each_leaving(edge.end, [&](uint32_t other) { hear_if_joined(after, other); });
    graph.for_each_leaving(edge.start, hear_rival);
    graph.for_each_arriving(edge.end, hear_rival);

    EdgeState state = state_of(row);
    BLAU_UNROLL
    for (uint32_t at = 0; at < width; ++at) heard[own + at] = state.values[at];
    const Numbers<width> change = round.update(heard);
    BLAU_UNROLL
    for (uint32_t at = 0; at < width; ++at) state.values[at] += change[at];
    return state;
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto hits = velo_hits.of(group);
    const VeloGraph graph = velo_graph.of(group);
    const uint32_t edges = graph.edges.size();
    const auto states = edge_states.claim(group, 2 * edges);
    if (!states) return;
    const auto scores = edge_scores.claim(group, edges);
    if (!scores) return;

    group.for_each(edges,
                   [&](uint32_t row) { states.set(row, {network->first_state(describe(hits, graph.edges[row]))}); });
    uint32_t current = 0;
    const auto state_of = [&](uint32_t row) { return states[current + row]; };
    BLAU_NO_UNROLL
    for (const EdgeNetwork::Round& round : network->rounds) {
      const uint32_t next = edges - current;
      group.for_each(edges, [&](uint32_t row) { states.set(next + row, next_state(round, graph, row, state_of)); });
      current = next;
    }
    group.for_each(edges, [&](uint32_t row) { scores.set(row, network->log_odds(state_of(row).values)[0]); });
  }
};

}  // namespace blau
