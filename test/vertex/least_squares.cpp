#include "vertex/least_squares.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>

namespace blau::test {
namespace {

// One type of matrix keeps this file quick to compile.
using Matrix = Eigen::MatrixXd;

Matrix inverse_of(const Matrix& matrix) { return matrix.ldlt().solve(Matrix::Identity(matrix.rows(), matrix.rows())); }

double chi2_of(const Matrix& residuals, const Matrix& covariance) {
  return (residuals.transpose() * inverse_of(covariance) * residuals).trace();
}

struct Solution {
  Matrix parameters, covariance;
  double chi2;
};

/// Each column of `measured` is a problem of its own.
Solution solve(const Matrix& design, const Matrix& measured, const Matrix& covariance) {
  const Matrix weighted = design.transpose() * inverse_of(covariance);
  const Matrix errors = inverse_of(weighted * design);
  const Matrix parameters = errors * weighted * measured;
  return {parameters, errors, chi2_of(measured - design * parameters, covariance)};
}

Eigen::Vector3d vector_of(const Vector3& a) { return {a.x, a.y, a.z}; }
Eigen::Vector3d point_of(const TrackState& line) { return {line.x, line.y, line.z}; }
Eigen::Vector3d direction_of(const TrackState& line) { return {line.tx, line.ty, 1}; }
Matrix matrix_of(const ProjectionCovariance& c) {
  return Matrix{{c.position, c.position_slope}, {c.position_slope, c.slope}};
}
Matrix matrix_of(const Covariance3& c) { return Matrix{{c.xx, c.xy, c.xz}, {c.xy, c.yy, c.yz}, {c.xz, c.yz, c.zz}}; }

}  // namespace

LineFit fit_line(std::span<const VeloHit> hits, double hit_error, std::span<const Kink> kinks, double z) {
  const auto count = static_cast<Eigen::Index>(hits.size());
  Matrix design(count, 2), measured(count, 2), covariance = square(hit_error) * Matrix::Identity(count, count);
  for (Eigen::Index row = 0; row < count; ++row) {
    design.row(row) << 1, hits[row].z - z;
    measured.row(row) << hits[row].x, hits[row].y;
  }
  for (const Kink& kink : kinks) {
    Matrix lever(count, 1);
    for (Eigen::Index row = 0; row < count; ++row) {
      lever(row) = (hits[row].z - kink.z) * (kink.z - z) > 0 ? hits[row].z - kink.z : 0;
    }
    covariance += kink.variance * lever * lever.transpose();
  }
  const auto [line, errors, chi2] = solve(design, measured, covariance);
  return {line(0, 0), line(0, 1), line(1, 0), line(1, 1), errors(0, 0), errors(0, 1), errors(1, 1), chi2};
}

VertexFit fit_vertex(const Particle& first, const Particle& second, const Vector3& start) {
  // The parameters are x, y, z and the four slopes. Each track measures a position and a slope in each projection.
  Matrix values(7, 1);
  values << start.x, start.y, start.z, first.state.tx, first.state.ty, second.state.tx, second.state.ty;
  Solution step;
  for (int round = 0; round < 8; ++round) {
    Matrix design = Matrix::Zero(8, 7), residuals(8, 1), covariance = Matrix::Zero(8, 8);
    for (Eigen::Index view = 0; view < 4; ++view) {
      const Particle& track = view < 2 ? first : second;
      const Eigen::Index axis = view % 2, slope = 3 + view, row = 2 * view;
      const double run = track.state.z - values(2);
      residuals(row) = point_of(track.state)(axis) - (values(axis) + values(slope) * run);
      residuals(row + 1) = direction_of(track.state)(axis) - values(slope);
      design(row, axis) = 1;
      design(row, 2) = -values(slope);
      design(row, slope) = run;
      design(row + 1, slope) = 1;
      covariance.block(row, row, 2, 2) = matrix_of(track.covariance_if_born_at(start.z));
    }
    step = solve(design, residuals, covariance);
    values += step.parameters;
  }
  const Eigen::MatrixXf point = values.cast<float>(), c = step.covariance.cast<float>();
  return {{point(0), point(1), point(2)}, {c(0, 0), c(0, 1), c(1, 1), c(0, 2), c(1, 2), c(2, 2)}, step.chi2};
}

double distance_to_line(const Vector3& point, const TrackState& line) {
  return (vector_of(point) - point_of(line)).cross(direction_of(line).normalized()).norm();
}

double distance_between_lines(const TrackState& first, const TrackState& second) {
  return abs((point_of(first) - point_of(second)).dot(direction_of(first).cross(direction_of(second)).normalized()));
}

double chi2_of_passing(const Particle& track, const PrimaryVertex& vertex) {
  const double run = vertex.position.z - track.state.z;
  const Matrix miss = (point_of(track.state) + run * direction_of(track.state) - vector_of(vertex.position)).head(2);
  const Matrix by_vertex{{-1, 0, track.state.tx}, {0, -1, track.state.ty}};
  const Matrix by_state{{1, run}};
  Matrix covariance = by_vertex * matrix_of(vertex.covariance) * by_vertex.transpose();
  covariance += (by_state * matrix_of(track.covariance) * by_state.transpose()).trace() * Matrix::Identity(2, 2);
  return chi2_of(miss, covariance);
}

double chi2_of_merging(const VertexFit& decay, const PrimaryVertex& vertex) {
  return chi2_of(vector_of(decay.position) - vector_of(vertex.position),
                 matrix_of(decay.covariance) + matrix_of(vertex.covariance));
}

}  // namespace blau::test
