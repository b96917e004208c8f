#pragma once

// A graph whose nodes are VELO hits. An edge is a pair of hits that one particle may have made in a row, and leads
// towards higher z. Two edges make a joint if one arrives where the other leaves, and they are nearly in line.
//
// The network was trained on just this graph, so its numbers are no parameters. training/graph.py has the same.

#include "device/event/units.hpp"
#include "device/velo/velo_layer.hpp"

namespace blau {

struct alignas(16) VeloEdge {
  uint16_t start, end;
  float tx, ty;
  /// Its share of the largest kink at a joint, in radians.
  float slack;
};

/// In order of their starts.
struct VeloEdges : Table<VeloEdge> {
  static constexpr TableInfo info{.name = "velo_edges", .typical_rows = 6000, .max_rows = 65000};
};

/// The rows of VeloEdges, in order of their ends.
struct VeloArrivals : Table<uint16_t> {
  static constexpr TableInfo info{"velo_arrivals", VeloEdges::info.typical_rows, VeloEdges::info.max_rows};
};

/// A hit's rows of VeloEdges and of VeloArrivals.
struct alignas(8) VeloNode {
  uint16_t first_leaving, past_leaving, first_arriving, past_arriving;
};

struct VeloNodes : Table<VeloNode> {
  static constexpr TableInfo info{"velo_nodes", VeloHits::info.typical_rows, VeloHits::info.max_rows};
};

/// For each edge, the logarithm of the odds that it is real.
struct VeloEdgeScores : Table<float> {
  static constexpr TableInfo info{"velo_edge_scores", VeloEdges::info.typical_rows, VeloEdges::info.max_rows};
};

BLAU_DEVICE uint32_t velo_layer_of(const VeloHit& hit) {
  return VeloGeometry::sensor_of(hit.id) / (2 * VeloGeometry::sensors_per_module);
}

BLAU_DEVICE VeloEdge edge_between(const Rows<VeloHit>& hits, uint16_t start, uint16_t end) {
  // At a given pT, scattering grows in proportion to the slope.
  constexpr float hit_tolerance = 0.06F * mm, least_scatter = 0.0025F, scatter_per_slope = 0.025F;
  const TrackState line = line_through(hits[start], hits[end]);
  const float scatter = fma(scatter_per_slope, abs(line.tx) + abs(line.ty), least_scatter);
  return {start, end, line.tx, line.ty, fma(hit_tolerance, fast_reciprocal(line.z - hits[start].z), scatter)};
}

BLAU_DEVICE float squared_kink(const VeloEdge& one, const VeloEdge& other) {
  return square(one.tx - other.tx) + square(one.ty - other.ty);
}

BLAU_DEVICE bool are_in_line(const VeloEdge& one, const VeloEdge& other) {
  return squared_kink(one, other) < square(one.slack + other.slack);
}

/// One event's.
struct VeloGraph {
  Rows<VeloEdge> edges;
  Rows<uint16_t> arrivals;
  Rows<VeloNode> nodes;

  /// These call visit(the row of an edge).
  BLAU_DEVICE void for_each_leaving(uint32_t hit, auto&& visit) const {
    const VeloNode node = nodes[hit];
    BLAU_NO_UNROLL
    for (uint32_t row = node.first_leaving; row < node.past_leaving; ++row) visit(row);
  }

  BLAU_DEVICE void for_each_arriving(uint32_t hit, auto&& visit) const {
    const VeloNode node = nodes[hit];
    BLAU_NO_UNROLL
    for (uint32_t place = node.first_arriving; place < node.past_arriving; ++place) visit(arrivals[place]);
  }
};

struct VeloGraphInput {
  Input<VeloEdges> edges;
  Input<VeloArrivals> arrivals;
  Input<VeloNodes> nodes;

  BLAU_DEVICE VeloGraph of(const auto& group) const { return {edges.of(group), arrivals.of(group), nodes.of(group)}; }
};

}  // namespace blau
