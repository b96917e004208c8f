#pragma once

// The vertex of two downstream tracks. Their tangents at a trial z say where they meet, and that is the next trial.
// At the last, each track is turned so that it passes through the vertex, which sharpens the mass.

#include "device/downstream/fringe_field.hpp"
#include "device/vertex/pair_fit.hpp"

namespace blau {

/// Two tracks in one projection, at one z.
struct TrackGap {
  /// The second's position and slope less the first's, and one over the variance of the former.
  float gap, opening, weight;

  BLAU_DEVICE static TrackGap in_x(const FringeState& a, const FringeState& b) {
    return {b.line.x - a.line.x, b.line.tx - a.line.tx, weight_of(a.x_covariance, b.x_covariance)};
  }
  BLAU_DEVICE static TrackGap in_y(const FringeState& a, const FringeState& b) {
    return {b.line.y - a.line.y, b.line.ty - a.line.ty, weight_of(a.y_covariance, b.y_covariance)};
  }
  BLAU_DEVICE static float weight_of(const ProjectionCovariance& a, const ProjectionCovariance& b) {
    return fast_reciprocal(max(square(10 * um), a.position + b.position));
  }

  BLAU_DEVICE float after(float step) const { return fma(step, opening, gap); }
};

/// Where the tangents of two tracks come closest.
struct TangentCrossing {
  TrackGap x, y;
  /// In z, and its variance.
  float step, variance;

  BLAU_DEVICE TangentCrossing(const FringeState& a, const FringeState& b)
      : x(TrackGap::in_x(a, b)), y(TrackGap::in_y(a, b)) {
    // Tracks that are parallel meet anywhere.
    constexpr float largest_error = 3000 * mm;
    const float x_pull = x.opening * x.weight, y_pull = y.opening * y.weight;
    variance = fast_reciprocal(fma(x_pull, x.opening, fma(y_pull, y.opening, 1 / square(largest_error))));
    step = -fma(x_pull, x.gap, y_pull * y.gap) * variance;
  }
};

struct DownstreamVertex {
  /// Both tracks at the vertex, before they are made to meet.
  FringeState first, second;

  /// The vertex is kept between the two values of z.
  BLAU_DEVICE static DownstreamVertex of(const FringeField& field, const DownstreamTrack& a, const DownstreamTrack& b,
                                         float min_z, float max_z) {
    constexpr uint32_t trials = 4;
    DownstreamVertex vertex{};
    float z = 0.5F * (min_z + max_z);
    BLAU_NO_UNROLL
    for (uint32_t trial = 0; trial < trials; ++trial) {
      vertex = {field.move(a, z), field.move(b, z)};
      z = clamp(z + TangentCrossing(vertex.first, vertex.second).step, min_z, max_z);
    }
    return vertex;
  }

  BLAU_DEVICE float chi2() const {
    const TrackGap x = TrackGap::in_x(first, second), y = TrackGap::in_y(first, second);
    return fma(square(x.gap), x.weight, square(y.gap) * y.weight);
  }

  /// Moves both tracks to their weighted mean, and turns them by as much as goes with that.
  BLAU_DEVICE DownstreamVertex joined() const {
    const TrackGap x = TrackGap::in_x(first, second), y = TrackGap::in_y(first, second);
    const auto pulled = [&](FringeState track, float sign) {
      const float x_pull = sign * x.gap * x.weight, y_pull = sign * y.gap * y.weight;
      TrackState& line = track.line;
      line = {fma(x_pull, track.x_covariance.position, line.x), fma(y_pull, track.y_covariance.position, line.y),
              line.z, fma(x_pull, track.x_covariance.position_slope, line.tx),
              fma(y_pull, track.y_covariance.position_slope, line.ty)};
      return track;
    };
    return {pulled(first, 1), pulled(second, -1)};
  }
};

}  // namespace blau
