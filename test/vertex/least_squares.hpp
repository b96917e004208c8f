#pragma once

// Textbook fits with full matrices in double precision, which share no algebra with the kernels.

#include <span>

#include "device/event/candidates.hpp"
#include "device/velo/velo_hits.hpp"

namespace blau::test {

struct Kink {
  double z, variance;
};

struct LineFit {
  double x, y, tx, ty;
  double position_variance, position_slope_covariance, slope_variance;
  double chi2;
};

/// The line at `z`, from hits whose errors are correlated by the kinks between them and `z`.
LineFit fit_line(std::span<const VeloHit> hits, double hit_error, std::span<const Kink> kinks, double z);

struct VertexFit {
  Vector3 position;
  Covariance3 covariance;
  double chi2;
};

/// Fits a point and two directions to the states of two tracks, by Gauss and Newton's method.
VertexFit fit_vertex(const Particle& first, const Particle& second, const Vector3& start);

double distance_to_line(const Vector3& point, const TrackState& line);
double distance_between_lines(const TrackState& first, const TrackState& second);

/// The chi2 of making a track pass through a vertex.
double chi2_of_passing(const Particle& track, const PrimaryVertex& vertex);
/// The chi2 of making two points one.
double chi2_of_merging(const VertexFit& decay, const PrimaryVertex& vertex);

}  // namespace blau::test
