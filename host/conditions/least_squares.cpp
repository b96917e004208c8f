#include "host/conditions/least_squares.hpp"

#include <Eigen/Cholesky>

namespace blau {

using Eigen::MatrixXd;

MatrixXd least_squares(const MatrixXd& terms, const MatrixXd& values) {
  const Eigen::VectorXd scales = terms.colwise().norm().cwiseInverse();
  const MatrixXd scaled = terms * scales.asDiagonal();
  const MatrixXd normal = scaled.transpose().lazyProduct(scaled);
  return scales.asDiagonal() * normal.ldlt().solve(MatrixXd(scaled.transpose().lazyProduct(values)));
}

}  // namespace blau
