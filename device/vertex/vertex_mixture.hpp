#pragma once

// Fits all primary vertices at once, as a mixture. Each round has two steps:
//
// 1. Each track is shared among the vertices near it, in proportion to their number of tracks and to how well it fits
//    them. Part of it goes to a flat background of stray tracks.
// 2. Each vertex is fitted to its shares of the tracks.
//
// A track's error is only a guess without its momentum, so its miss follows a Student distribution, not a Gaussian. The
// tails of a large vertex then go to that vertex, and a false seed among them starves.

#include "device/event/units.hpp"
#include "device/vertex/point_fit.hpp"
#include "stream/group.hpp"

namespace blau {

/// A track where it comes closest to the beam line, from which its x and y are measured.
struct BeamTrack {
  TrackState line;
  /// In x and in y.
  float variance;
  bool is_backward;
};

class VertexMixture {
public:
  struct Settings {
    float reach, stray_density, min_separation, beam_weight;
    uint32_t max_rounds;
  };

  struct alignas(16) Vertex {
    /// From the beam line.
    Vector3 position;
    /// The sum of its shares of tracks, or 0 once it has been dropped.
    float tracks;
    Covariance3 covariance;
    float chi2;
    /// The sum of the squared shares, which counts only the tracks that are clearly its own.
    float own_tracks;
    /// The part of that from backward tracks.
    float own_backward_tracks;
    /// The vertices that it competes with, itself included.
    uint16_t first_rival, end_rival;
    bool has_changed, needs_fit, is_spurious;
  };

  BLAU_DEVICE VertexMixture(Scratch& scratch, uint32_t inputs, uint32_t seeds, const Settings& settings)
      : lines_(scratch.take<Line>(inputs)),
        weights_(scratch.take<Weights>(inputs)),
        vertices_(scratch.take<Vertex>(seeds)),
        first_track_(scratch.take<uint32_t>(seeds + 1)),
        seed_of_input_(scratch.take<uint16_t>(inputs)),
        input_of_track_(scratch.take<uint16_t>(inputs)),
        due_(scratch.take<uint16_t>(seeds)),
        settings_(settings) {}

  /// One for each seed.
  BLAU_DEVICE Span<const Vertex> vertices() const { return vertices_; }

  /// Starts a vertex at each seed, and orders the tracks by their nearest seed, so that a vertex finds those of its
  /// rivals beside its own. `track_of(input)` gives a BeamTrack, and `is_usable(track)` says whether to take it.
  BLAU_DEVICE void start(auto& group, Span<const float> seed_z, auto&& track_of, auto&& is_usable) const {
    const uint32_t inputs = seed_of_input_.size();
    group.fill(first_track_, 0);
    group.for_each(inputs, [&](uint32_t input) {
      const BeamTrack track = track_of(input);
      const uint16_t seed = is_usable(track) ? nearest_seed(seed_z, track.line.z) : no_seed;
      seed_of_input_[input] = seed;
      if (seed != no_seed) atomic_add(first_track_[seed], 1);
    });
    const uint32_t tracks = group.prefix_sums(first_track_);
    group.for_each(Tiles<32>{}, seed_z.size(), [&](auto& tile, uint32_t seed) {
      const uint32_t first = first_track_[seed];
      tile.append(
          inputs, [&](uint32_t input) { return seed_of_input_[input] == seed; },
          [&](uint32_t input, uint32_t slot) { input_of_track_[first + slot] = input; });
    });
    group.for_each(tracks, [&](uint32_t place) {
      const uint32_t input = input_of_track_[place];
      const BeamTrack track = track_of(input);
      const float weight = fast_reciprocal(track.variance);
      lines_[place] = {track.line.x_at(0), track.line.y_at(0), track.line.tx, track.line.ty};
      weights_[place] = {track.is_backward ? -weight : weight, 0};
    });
    group.for_each(seed_z.size(), [&](uint32_t seed) {
      vertices_[seed] = vertex_at(seed_z, seed);
      due_[seed] = seed;
    });
  }

  /// A vertex takes part in rounds until it and its rivals have settled.
  BLAU_DEVICE void fit(auto& group) const {
    const uint32_t seeds = vertices_.size();
    uint32_t due = seeds;
    for (uint32_t round = 0; round < settings_.max_rounds && due > 0; ++round) {
      group.for_each(first_track_[seeds], [&](uint32_t place) { share_out(place); });
      group.for_each(Tiles<16>{}, due, [&](auto& tile, uint32_t slot) { fit_vertex(tile, vertices_[due_[slot]]); });
      group.for_each(seeds, [&](uint32_t index) { vertices_[index].is_spurious = is_spurious(index); });
      group.for_each(seeds, [&](uint32_t index) { drop_if_spurious(vertices_[index]); });
      due = group.append(
          seeds, [&](uint32_t index) { return needs_another_round(vertices_[index]); },
          [&](uint32_t index, uint32_t slot) { due_[slot] = index; });
    }
  }

  /// After the fit, the indices of the vertices for which passes(vertex) holds.
  BLAU_DEVICE Span<const uint16_t> select(auto& group, auto&& passes) const {
    const uint32_t count = group.append(
        vertices_.size(), [&](uint32_t index) { return passes(vertices_[index]); },
        [&](uint32_t index, uint32_t slot) { due_[slot] = index; });
    return due_.part(0, count);
  }

private:
  static constexpr uint16_t no_seed = 0xFFFF;
  /// Of the Student distribution. In two dimensions its density is (1 + chi2 / 4)^-3.
  static constexpr float student_degrees = 4;

  /// A track, continued to z = 0. A GPU loads this, and its Weights, with one instruction each.
  struct alignas(16) Line {
    float x0, y0, tx, ty;
  };

  struct alignas(8) Weights {
    /// Negative for a backward track.
    float signed_weight;
    /// Of the sum over the vertices and the background.
    float inverse_likelihood;

    BLAU_DEVICE float weight() const { return abs(signed_weight); }
    BLAU_DEVICE bool is_backward() const { return signed_weight < 0; }
  };

  struct Miss {
    float x, y, chi2;
    /// 1 / (1 + chi2 / 4).
    float closeness;
    /// In units of the track's weight / 2 pi.
    float likelihood;
  };

  struct Sums {
    PointFit fit;
    float tracks, own_tracks, own_backward_tracks, chi2;

    BLAU_DEVICE Sums operator+(const Sums& other) const {
      return {fit + other.fit, tracks + other.tracks, own_tracks + other.own_tracks,
              own_backward_tracks + other.own_backward_tracks, chi2 + other.chi2};
    }
  };

  BLAU_DEVICE static uint16_t nearest_seed(Span<const float> seed_z, float z) {
    uint32_t low = 0;
    for (uint32_t high = seed_z.size() - 1; low < high;) {
      const uint32_t middle = (low + high) / 2;
      const bool is_above = 2 * z > seed_z[middle] + seed_z[middle + 1];
      low = is_above ? middle + 1 : low;
      high = is_above ? high : middle;
    }
    return low;
  }

  BLAU_DEVICE Vertex vertex_at(Span<const float> seed_z, uint32_t seed) const {
    uint16_t first = seed, end = seed + 1;
    while (first > 0 && seed_z[seed] - seed_z[first - 1] < settings_.reach) --first;
    while (end < seed_z.size() && seed_z[end] - seed_z[seed] < settings_.reach) ++end;
    return {.position = {0, 0, seed_z[seed]},
            .tracks = static_cast<float>(first_track_[seed + 1] - first_track_[seed] + 1),
            .first_rival = first,
            .end_rival = end,
            .needs_fit = true};
  }

  BLAU_DEVICE static Miss miss_of(const Line& line, float weight, const Vector3& position, float tracks) {
    const float x = fma(line.tx, position.z, line.x0) - position.x;
    const float y = fma(line.ty, position.z, line.y0) - position.y;
    const float chi2 = fma(x, x, y * y) * weight;
    const float closeness = fast_reciprocal(fma(chi2, 1 / student_degrees, 1));
    return {x, y, chi2, closeness, tracks * closeness * square(closeness)};
  }

  BLAU_DEVICE void share_out(uint32_t place) const {
    const Vertex& nearest = vertices_[seed_of_input_[input_of_track_[place]]];
    if (!nearest.needs_fit) return;
    const Line line = lines_[place];
    const float weight = weights_[place].weight();
    float likelihood = 2 * pi * settings_.stray_density * fast_reciprocal(weight);
    BLAU_NO_UNROLL
    for (uint32_t index = nearest.first_rival, end = nearest.end_rival; index < end; ++index) {
      likelihood += miss_of(line, weight, vertices_[index].position, vertices_[index].tracks).likelihood;
    }
    weights_[place].inverse_likelihood = fast_reciprocal(likelihood);
  }

  BLAU_DEVICE void fit_vertex(auto& tile, Vertex& vertex) const {
    const Vector3 position = vertex.position;
    const float tracks = vertex.tracks;
    const uint32_t first = first_track_[vertex.first_rival];
    const auto part_of = [&](uint32_t place) {
      const Line line = lines_[first + place];
      const Weights track = weights_[first + place];
      const Miss miss = miss_of(line, track.weight(), position, tracks);
      const float share = miss.likelihood * track.inverse_likelihood;
      const float trust = share * miss.closeness * (1 + 2 / student_degrees);
      return Sums{PointFit::of_line(miss.x, miss.y, line.tx, line.ty, trust * track.weight()), share, square(share),
                  track.is_backward() ? square(share) : 0, trust * miss.chi2};
    };
    const Sums sums = tile.sum(first_track_[vertex.end_rival] - first, InLanes{part_of});
    tile.once([&] { move_vertex(vertex, sums); });
  }

  BLAU_DEVICE void move_vertex(Vertex& vertex, const Sums& sums) const {
    // The beam line and a very loose bound in z keep the fit solvable whatever the tracks are.
    PointFit fit = sums.fit + PointFit::of_line(-vertex.position.x, -vertex.position.y, 0, 0, settings_.beam_weight);
    fit.zz += 1 / square(100 * mm);
    const Covariance3 covariance = fit.covariance();
    const Vector3 shift = covariance * fit.pull;
    // It has settled when it moves by less than its error, and keeps its tracks to a tenth.
    vertex.has_changed = dot(shift, fit.pull) > 1 || abs(sums.tracks - vertex.tracks) > 0.1F * vertex.tracks;
    vertex.position = vertex.position + shift;
    // A Student distribution holds less information than a Gaussian of its width.
    vertex.covariance = (student_degrees + 4) / (student_degrees + 2) * covariance;
    vertex.tracks = sums.tracks;
    vertex.own_tracks = sums.own_tracks;
    vertex.own_backward_tracks = sums.own_backward_tracks;
    vertex.chi2 = sums.chi2;
  }

  /// It has starved, or cannot be told from a larger vertex, which will then take its tracks.
  BLAU_DEVICE bool is_spurious(uint32_t index) const {
    const Vertex& vertex = vertices_[index];
    bool spurious = vertex.tracks < 1.5F;
    for (uint32_t other = vertex.first_rival; other < vertex.end_rival; ++other) {
      const Vertex& rival = vertices_[other];
      const bool is_larger = rival.tracks > vertex.tracks || (rival.tracks == vertex.tracks && other < index);
      const float variance = rival.covariance.zz + vertex.covariance.zz;
      spurious |=
          is_larger && square(rival.position.z - vertex.position.z) < square(settings_.min_separation) * variance;
    }
    return spurious;
  }

  BLAU_DEVICE static void drop_if_spurious(Vertex& vertex) {
    if (!vertex.is_spurious) return;
    vertex.has_changed = vertex.tracks > 0;
    vertex.tracks = 0;
    vertex.own_tracks = 0;
  }

  /// A dropped vertex is not fitted, but `needs_fit` still tells the tracks of its seed that their shares will change.
  BLAU_DEVICE bool needs_another_round(Vertex& vertex) const {
    bool changed = false;
    for (uint32_t other = vertex.first_rival; other < vertex.end_rival; ++other)
      changed |= vertices_[other].has_changed;
    vertex.needs_fit = changed;
    return changed && !vertex.is_spurious;
  }

  Span<Line> lines_;
  Span<Weights> weights_;
  Span<Vertex> vertices_;
  /// Where the tracks nearest to each seed begin, and then the number of tracks.
  Span<uint32_t> first_track_;
  Span<uint16_t> seed_of_input_, input_of_track_;
  /// The vertices to fit in this round.
  Span<uint16_t> due_;
  Settings settings_;
};

}  // namespace blau
