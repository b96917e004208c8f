#pragma once

// Primary vertices, from the VELO tracks' states at the beam line.
//
// Each track that passes near the beam adds a bump to a histogram along z, which is narrower and higher the better its
// z is known. The peaks are seeds. All seeds are then fitted together, competing for the tracks (vertex_mixture.hpp),
// and those that starve or run into a larger one are dropped. A vertex is kept if enough tracks are clearly its own.
//
// A beauty decay close to the beam can pass for a small collision, and its tracks would then look prompt. It gives
// itself away by lying just downstream of a larger vertex, and by sending nothing backwards.
//
// The search relies on the beam line of the conditions. If that is off by more than about 0.1 mm, small vertices are
// lost.

#include "device/event/beam_line.hpp"
#include "device/vertex/beam_histogram.hpp"
#include "device/vertex/vertex_mixture.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct FindPrimaryVertices : Algorithm {
  static constexpr const char* name = "find_primary_vertices";
  static constexpr const char* purpose = "Finds the collision points along the beam, and fits them to the VELO tracks";
  static constexpr uint32_t threads = 128;
  static constexpr uint32_t groups_per_multiprocessor = 9;
  /// The histogram, and then about 520 tracks.
  static constexpr uint32_t scratch_bytes = 16 << 10;

  Input<VeloBeamStates> velo_beam_states;
  Condition<BeamLine> beam_line;
  Output<PrimaryVertices> primary_vertices;

  Parameter<float> min_z{"min_z", -550 * mm, "mm", "where the search begins", -2000, 2000};
  Parameter<float> max_z{"max_z", 300 * mm, "mm", "where the search ends", -2000, 2000};
  Parameter<float> beam_width{
      "beam_width", 0.04F * mm, "mm", "the spread of collisions around the beam line, in x and in y", 0.001F, 10};
  Parameter<float> max_beam_chi2{
      "max_beam_chi2", 16, "", "the squared significance of a track's distance from the beam line", 0, 1e6};
  Parameter<float> max_z_error{"max_z_error", 1.5F * mm, "mm", "the error in z of a track that helps to seed", 0, 20};
  Parameter<float> gas_max_z_error{
      "gas_max_z_error", 6 * mm, "mm", "the same in the gas cell, which is far from the sensors", 0, 20};
  Parameter<float> min_peak{"min_peak", 0.95F, "1/mm", "the height of a seed, to which a good track adds about 1",
                            0,          1e3};
  Parameter<float> reach{"reach", 20 * mm, "mm", "the distance within which vertices compete for tracks", 0, 1e3};
  Parameter<float> stray_density{
      "stray_density", 7, "1/mm^2", "of the tracks that pass a vertex but come from elsewhere", 1e-3F, 1e3};
  Parameter<float> min_separation{
      "min_separation", 4, "", "the significance in z below which two vertices are merged", 0, 1e3};
  Parameter<uint32_t> max_rounds{"max_rounds", 5, "", "how often a vertex may be fitted", 1, 100};
  Parameter<float> min_tracks{
      "min_tracks", 2.1F, "", "the least sum of the squares of a vertex's shares of its tracks", 1, 1e3};
  Parameter<float> max_decay_tracks{
      "max_decay_tracks", 8, "", "the same sum, below which a vertex may be taken for a decay", 0, 1e3};
  Parameter<float> max_decay_flight{
      "max_decay_flight", 6 * mm, "mm", "how far such a decay may lie beyond a larger vertex", 0, 1e3};

  static constexpr uint32_t max_seeds = PrimaryVertices::info.max_rows;
  static constexpr float gas_cell_end = -341 * mm;

  BLAU_DEVICE BeamTrack beam_track(const BeamState& track) const {
    const TrackState& line = track.state;
    return {{line.x - beam_line->x, line.y - beam_line->y, line.z, line.tx, line.ty},
            track.x_covariance.position,
            track.is_backward != 0};
  }

  BLAU_DEVICE float beam_variance(const BeamTrack& track) const { return track.variance + square(*beam_width); }

  BLAU_DEVICE float beam_chi2(const BeamTrack& track) const {
    return fma(track.line.x, track.line.x, square(track.line.y)) * fast_reciprocal(beam_variance(track));
  }

  BLAU_DEVICE void add_bump(const BeamHistogram& histogram, const BeamTrack& track) const {
    // A bump is narrower than the track's error calls for, to part close vertices, but always reaches a bin.
    constexpr float errors_in_half_width = 1.6F;
    // Neither one very precise track nor a few that miss the beam should make a peak.
    constexpr float added_error = 0.3F * mm;
    constexpr float chi2_at_half_height = 5;

    const float chi2 = beam_chi2(track);
    // A track from the end of the gas cell may seem to come from beyond it, by twice its error.
    const bool may_be_from_gas = track.line.z < gas_cell_end + 2 * gas_max_z_error;
    const float largest_error = may_be_from_gas ? gas_max_z_error : max_z_error;
    if (chi2 >= max_beam_chi2 || beam_variance(track) >= square(largest_error) * track.line.squared_slope()) return;
    const float z_error = sqrt(beam_variance(track) * fast_reciprocal(track.line.squared_slope()));
    histogram.add(track.line.z, max(errors_in_half_width * z_error, BeamHistogram::bin_width),
                  fast_reciprocal((z_error + added_error) * fma(chi2, 1 / chi2_at_half_height, 1)));
  }

  /// Returns the number of seeds, which may be more than `seed_z` could take.
  BLAU_DEVICE uint32_t find_seeds(auto& group, const Rows<BeamState>& states, Span<float> seed_z) const {
    uint32_t seeds = 0;
    const auto layout = [&](Scratch& scratch) { return BeamHistogram(scratch, min_z, max_z); };
    group.with_scratch(layout, [&](const auto& histogram) {
      histogram.clear(group);
      group.for_each(states.size(), [&](uint32_t index) { add_bump(histogram, beam_track(states[index])); });
      seeds = histogram.find_peaks(group, min_peak, seed_z);
    });
    return seeds;
  }

  BLAU_DEVICE bool is_like_decay(const VertexMixture::Vertex& vertex, Span<const VertexMixture::Vertex> all) const {
    // A track of its own counts nearly 1, and the strays from the larger vertex seldom add up to this.
    constexpr float one_clear_track = 0.7F;
    if (vertex.own_tracks >= max_decay_tracks || vertex.own_backward_tracks >= one_clear_track) return false;
    for (uint32_t other = vertex.first_rival; other < vertex.end_rival; ++other) {
      const float flight = vertex.position.z - all[other].position.z;
      if (all[other].tracks > vertex.tracks && flight > 0 && flight < max_decay_flight) return true;
    }
    return false;
  }

  BLAU_DEVICE void store_vertices(auto& group, const VertexMixture& mixture) const {
    const auto vertices = mixture.vertices();
    const auto kept = mixture.select(group, [&](const VertexMixture::Vertex& vertex) {
      return vertex.own_tracks >= min_tracks && !is_like_decay(vertex, vertices);
    });
    const auto rows = primary_vertices.claim(group, kept.size());
    if (!rows) return;
    group.for_each(kept.size(), [&](uint32_t slot) {
      const VertexMixture::Vertex& vertex = vertices[kept[slot]];
      // The fit can move a vertex past its neighbour.
      uint32_t row = 0;
      BLAU_NO_UNROLL
      for (uint32_t other = 0; other < kept.size(); ++other) {
        const float z = vertices[kept[other]].position.z;
        row += z < vertex.position.z || (z == vertex.position.z && other < slot) ? 1 : 0;
      }
      rows.set(row, {vertex.position + Vector3{beam_line->x, beam_line->y, 0}, vertex.covariance, vertex.chi2,
                     static_cast<uint32_t>(to_int(vertex.tracks + 0.5F))});
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto states = velo_beam_states.of(group);
    if (states.size() == 0) return;
    const Span<float> seed_z(group.fixed_scratch(Type<std::array<float, max_seeds>>{}).data(), max_seeds);
    const uint32_t seeds = find_seeds(group, states, seed_z);
    if (seeds == 0) return;
    if (seeds > max_seeds) return group.stop(Stop::too_large);

    // The beam line pulls on a vertex with twice its width, so that it matters only to the smallest.
    const VertexMixture::Settings settings{reach, stray_density, min_separation,
                                           fast_reciprocal(square(2 * beam_width)), max_rounds};
    const auto layout = [&](Scratch& scratch) { return VertexMixture(scratch, states.size(), seeds, settings); };
    group.with_scratch(layout, [&](const auto& mixture) {
      mixture.start(
          group, seed_z.part(0, seeds), [&](uint32_t index) { return beam_track(states[index]); },
          [&](const BeamTrack& track) { return beam_chi2(track) < max_beam_chi2; });
      mixture.fit(group);
      store_vertices(group, mixture);
    });
  }
};

}  // namespace blau
