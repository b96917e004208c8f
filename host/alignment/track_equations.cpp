#include "host/alignment/track_equations.hpp"

#include <cmath>

namespace blau {
namespace {

using Vector = std::array<double, 4>;

constexpr size_t first_position = 0, first_slope = 2;

Vector vector_of(const TrackEquations::State& state) { return {state.x, state.y, state.tx, state.ty}; }
double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]; }

}  // namespace

/// A parameter's column has measurements of 0 and starts at minus 1, so its misses are the derivatives by it.
TrackEquations::TrackEquations(double z) : z_(z) {
  states_[0][x] = states_[1][y] = states_[2][tx] = states_[3][ty] = -1;
  for (size_t column = 0; column < columns_; ++column) products_[column] = {};
}

void TrackEquations::add_to_coordinates(size_t first, const Vector& into_first, const Vector& into_second) {
  const auto change = [first, into_first, into_second](Vector& a) {
    const double one = dot(into_first, a), other = dot(into_second, a);
    a[first] += one;
    a[first + 1] += other;
  };
  Row one, other;
  for (size_t column = 0; column < columns_; ++column) {
    const Vector state{states_[0][column], states_[1][column], states_[2][column], states_[3][column]};
    one[column] = dot(into_first, state);
    other[column] = dot(into_second, state);
  }
  for (size_t column = 0; column < columns_; ++column) {
    states_[first][column] += one[column];
    states_[first + 1][column] += other[column];
  }
  for (Vector& row : covariance_) change(row);
  for (size_t row = 0; row < size; ++row) {
    for (size_t place = 0; place < row; ++place) std::swap(covariance_[row][place], covariance_[place][row]);
  }
  for (Vector& row : covariance_) change(row);
}

void TrackEquations::move_to(double z) {
  add_to_coordinates(first_position, vector_of({.tx = z - z_}), vector_of({.ty = z - z_}));
  z_ = z;
}

void TrackEquations::scatter(double xx, double xy, double yy) {
  covariance_[first_slope][first_slope] += xx;
  covariance_[first_slope][first_slope + 1] += xy;
  covariance_[first_slope + 1][first_slope] += xy;
  covariance_[first_slope + 1][first_slope + 1] += yy;
}

void TrackEquations::turn(const Turn& turn) {
  add_to_coordinates(first_slope, vector_of(turn.into_tx), vector_of(turn.into_ty));
  states_[first_slope][q_over_p] -= turn.tx_per_q_over_p;
  states_[first_slope + 1][q_over_p] -= turn.ty_per_q_over_p;
}

void TrackEquations::measure(const State& sensitivity, double miss, double variance) {
  const Vector seen = vector_of(sensitivity);
  Vector shared;
  for (size_t row = 0; row < size; ++row) shared[row] = dot(covariance_[row], seen);
  const double weight = 1 / (variance + dot(shared, seen));

  const size_t own = columns_++, columns = columns_;
  Row misses;
  for (size_t column = 0; column < columns; ++column) {
    misses[column] = -dot(seen, {states_[0][column], states_[1][column], states_[2][column], states_[3][column]});
  }
  misses[residual] += miss;
  misses[own] = 1;

  for (size_t row = 0; row < size; ++row) {
    const double gain = weight * shared[row];
    for (size_t column = 0; column < columns; ++column) states_[row][column] += gain * misses[column];
    for (size_t place = 0; place < size; ++place) covariance_[row][place] -= gain * shared[place];
  }
  products_[own] = {};
  for (size_t row = 0; row < columns; ++row) {
    const double factor = weight * misses[row];
    for (size_t column = 0; column <= row; ++column) products_[row][column] += factor * misses[column];
  }
}

void TrackEquations::probe(const State& sensitivity) {
  constexpr double huge_variance = 1e6;
  measure(sensitivity, 0, huge_variance);
  ++probes_;
}

/// The first steps of a Cholesky decomposition.
TrackEquations::Fit TrackEquations::fit(bool fits_momentum) const {
  const size_t first = fits_momentum ? q_over_p : tx;
  Fit fit{.chi2 = products_[residual][residual], .degrees_of_freedom = measurements() - probes_ - (residual - first)};
  for (size_t parameter = first; parameter < residual; ++parameter) {
    Row& row = fit.of_parameters[parameter];
    for (size_t column = parameter; column < columns_; ++column) row[column] = products_[column][parameter];
    for (size_t earlier = first; earlier < parameter; ++earlier) {
      const Row& other = fit.of_parameters[earlier];
      const double factor = other[parameter];
      for (size_t column = parameter; column < columns_; ++column) row[column] -= factor * other[column];
    }
    const double scale = 1 / std::sqrt(row[parameter]);
    for (size_t column = parameter; column < columns_; ++column) row[column] *= scale;
    fit.chi2 -= row[residual] * row[residual];
  }
  return fit;
}

TrackEquations::Row TrackEquations::weights(const Fit& fit, size_t column) const {
  Row row = products_[column];
  for (const Row& taken : fit.of_parameters) {
    const double factor = taken[column];
    for (size_t place = residual; place <= column; ++place) row[place] -= factor * taken[place];
  }
  return row;
}

double TrackEquations::unbiased_residual(const Fit& fit, size_t column) const {
  double pull = products_[column][residual], weight = products_[column][column];
  for (const Row& taken : fit.of_parameters) {
    pull -= taken[column] * taken[residual];
    weight -= taken[column] * taken[column];
  }
  return pull / weight;
}

TrackEquations::State TrackEquations::Fit::starting_at(double start_x, double start_y) const {
  const Row &of_tx = of_parameters[tx], &of_ty = of_parameters[ty];
  const double best_ty = (of_ty[residual] - of_ty[x] * start_x - of_ty[y] * start_y) / of_ty[ty];
  const double best_tx = (of_tx[residual] - of_tx[x] * start_x - of_tx[y] * start_y - of_tx[ty] * best_ty) / of_tx[tx];
  return {start_x, start_y, best_tx, best_ty};
}

}  // namespace blau
