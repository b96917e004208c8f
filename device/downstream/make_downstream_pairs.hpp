#pragma once

// Pairs of downstream tracks, for K0S and Lambda that decay after the VELO's sensors. Every pair of opposite charges is
// fitted, and kept if its tracks meet. Pairs are in order of their positive track, then of their negative.

#include "device/downstream/downstream_vertex.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct MakeDownstreamPairs : Algorithm {
  static constexpr const char* name = "make_downstream_pairs";
  static constexpr const char* purpose = "Fits pairs of downstream tracks of opposite charges to a vertex";
  static constexpr uint32_t threads = 32;
  static constexpr uint32_t scratch_bytes = 4 << 10;

  Input<DownstreamTracks> downstream_tracks;
  Input<PrimaryVertices> primary_vertices;
  Condition<FringeField> fringe_field;
  Output<DownstreamPairs> downstream_pairs;

  Parameter<float> max_vertex_chi2{"max_vertex_chi2", 16, "", "of the fit, which has one degree of freedom", 0};
  Parameter<float> min_z{"min_z", -300 * mm, "mm", "no vertex is put before it", -1000 * mm, 3000 * mm};
  Parameter<float> max_z{"max_z", 2350 * mm, "mm", "no vertex is put after it", -1000 * mm, 3000 * mm};
  Parameter<uint32_t> max_pairs{
      "max_pairs", 20000, "", "an event with more pairs to try has none", 0, DownstreamPairs::info.max_rows};
  Counter skipped{"downstream_pairs_skipped", "an event had more than max_pairs of downstream tracks to try"};

  /// Indices into DownstreamTracks. The first has the higher momentum.
  struct alignas(4) Choice {
    uint16_t first, second;
  };

  struct Work {
    Span<uint16_t> positive, negative;
    Span<Choice> choices;
  };

  BLAU_DEVICE DownstreamVertex fit(const Rows<DownstreamTrack>& tracks, Choice choice) const {
    return DownstreamVertex::of(*fringe_field, tracks[choice.first], tracks[choice.second], min_z, max_z);
  }

  /// Of the line along the summed momentum, in either projection. An error of the vertex along that line leaves it be.
  BLAU_DEVICE static ProjectionCovariance flight_covariance(const FringeState& a, const FringeState& b) {
    const ProjectionCovariance of_a = mean_of(a.x_covariance, a.y_covariance),
                               of_b = mean_of(b.x_covariance, b.y_covariance);
    const float share = a.p * fast_reciprocal(a.p + b.p), a_weight = square(share), b_weight = square(1 - share);
    return {fma(a_weight, of_a.position, b_weight * of_b.position),
            fma(a_weight, of_a.position_slope, b_weight * of_b.position_slope),
            fma(a_weight, of_a.slope, b_weight * of_b.slope)};
  }

  BLAU_DEVICE static TrackPair make_pair(Choice choice, const DownstreamVertex& vertex,
                                         const Rows<PrimaryVertex>& vertices) {
    const auto [a, b] = vertex.joined();
    const Vector3 faster = a.momentum(), slower = b.momentum(), momentum = faster + slower;
    const float inverse_pz = 1 / momentum.z;
    const ProjectionCovariance covariance = flight_covariance(a, b);
    const PairFit flight{.axis = {a.line.x, a.line.y, a.line.z, momentum.x * inverse_pz, momentum.y * inverse_pz},
                         .across_variance = covariance.position,
                         .along_variance = TangentCrossing(a, b).variance};
    const ClosestVertex origin = closest_vertex(flight.axis, vertices);
    return {.first = choice.first,
            .second = choice.second,
            .kinds = v0_pair,
            .position = flight.position(),
            .vertex_chi2 = vertex.chi2(),
            .doca = sqrt(squared_doca(vertex.first.line, vertex.second.line)),
            .momentum = momentum,
            .primary_vertex = origin.index,
            .ip = origin.distance,
            .flight_chi2 = origin.index == no_vertex ? 0 : flight.flight_chi2(vertices[origin.index]),
            .daughter_momenta = {faster, slower},
            .covariance = covariance};
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto tracks = downstream_tracks.of(group);
    const auto is_positive = [&](uint32_t track) { return tracks[track].q_over_p > 0; };
    const auto is_negative = [&](uint32_t track) { return !is_positive(track); };
    const uint32_t positive = group.count(tracks.size(), is_positive), negative = tracks.size() - positive;
    const uint32_t trials = positive * negative;
    if (trials > max_pairs) group.once([&] { skipped.raise(group); });
    if (trials == 0 || trials > max_pairs) return;

    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint16_t>(positive), scratch.take<uint16_t>(negative), scratch.take<Choice>(trials)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.append(tracks.size(), is_positive, [&](uint32_t track, uint32_t slot) { work.positive[slot] = track; });
      group.append(tracks.size(), is_negative, [&](uint32_t track, uint32_t slot) { work.negative[slot] = track; });
      const auto choose = [&](uint32_t trial, Choice& choice) {
        const uint16_t a = work.positive[trial / negative], b = work.negative[trial % negative];
        choice = tracks[a].q_over_p <= -tracks[b].q_over_p ? Choice{a, b} : Choice{b, a};
        return fit(tracks, choice).chi2() <= max_vertex_chi2;
      };
      const uint32_t chosen = group.append_made(Type<Choice>{}, trials, choose,
                                                [&](uint32_t slot, Choice choice) { work.choices[slot] = choice; });
      const auto pairs = downstream_pairs.claim(group, chosen);
      if (!pairs) return;
      group.for_each(chosen, [&](uint32_t slot) {
        pairs.set(slot, make_pair(work.choices[slot], fit(tracks, work.choices[slot]), primary_vertices.of(group)));
      });
    });
  }
};

}  // namespace blau
