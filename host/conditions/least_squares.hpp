#pragma once

#include <Eigen/Core>

namespace blau {

/// The coefficients for which terms * coefficients comes closest to the values, column by column.
Eigen::MatrixXd least_squares(const Eigen::MatrixXd& terms, const Eigen::MatrixXd& values);

}  // namespace blau
