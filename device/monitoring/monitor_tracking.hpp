#pragma once

// How many tracks and collisions an event has, and where the collisions are. The node measures the beam line from
// vertex_x and vertex_y.

#include "device/downstream/downstream_tracks.hpp"
#include "device/event/beam_line.hpp"
#include "device/event/units.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct MonitorTracking : Algorithm {
  static constexpr const char* name = "monitor_tracking";
  static constexpr const char* purpose = "Fills histograms of the tracks and primary vertices";
  static constexpr uint32_t threads = 32;

  OptionalInput<VeloTracks> velo_tracks;
  OptionalInput<LongTracks> long_tracks;
  OptionalInput<DownstreamTracks> downstream_tracks;
  OptionalInput<PrimaryVertices> primary_vertices;
  Condition<BeamLine> beam_line;

  Histogram velo_count{"velo_tracks", "", "VELO tracks in an event", 40, -0.5F, 999.5F};
  Histogram long_count{"long_tracks", "", "long tracks in an event", 40, -0.5F, 319.5F};
  Histogram downstream_count{"downstream_tracks", "", "downstream tracks in an event", 40, -0.5F, 79.5F};
  Histogram vertex_count{"primary_vertices", "", "primary vertices in an event", 20, -0.5F, 19.5F};

  Histogram vertex_x{"vertex_x", "mm", "x of large vertices, from the given beam line", 100, -0.5F * mm, 0.5F * mm};
  Histogram vertex_y{"vertex_y", "mm", "y of large vertices, from the given beam line", 100, -0.5F * mm, 0.5F * mm};
  Histogram vertex_z{"vertex_z", "mm", "z of all primary vertices", 85, -550 * mm, 300 * mm};

  /// The fit draws smaller vertices towards the beam line that it was given.
  static constexpr uint32_t tracks_of_large_vertex = 25;

  BLAU_DEVICE static void count_rows(auto& group, const auto& table, const Histogram& histogram) {
    if (table.exists()) histogram.fill(table.of(group).size());
  }

  BLAU_DEVICE void run(auto& group) const {
    group.once([&] {
      count_rows(group, velo_tracks, velo_count);
      count_rows(group, long_tracks, long_count);
      count_rows(group, downstream_tracks, downstream_count);
      count_rows(group, primary_vertices, vertex_count);
    });
    const auto vertices = primary_vertices.of(group);
    group.for_each(vertices.size(), [&](uint32_t row) {
      const PrimaryVertex vertex = vertices[row];
      vertex_z.fill(vertex.position.z);
      if (vertex.tracks < tracks_of_large_vertex) return;
      vertex_x.fill(vertex.position.x - beam_line->x);
      vertex_y.fill(vertex.position.y - beam_line->y);
    });
  }
};

}  // namespace blau
