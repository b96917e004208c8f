#pragma once

// The chi2 of one track as a quadratic form in its hits' residuals, with the correlations that scattering and the
// track's own parameters bring (W. Hulsbergen, arXiv:0810.2241).
//
// A Kalman filter turns correlated residuals into independent ones, and is linear. So it is run on several columns at
// once: the residuals, a change of each of the track's parameters, and a change of each measurement. The products of
// the columns are the normal equations, and no matrix the size of the track is ever inverted.

#include <array>
#include <cstddef>

namespace blau {

class TrackEquations {
public:
  static constexpr size_t max_measurements = 50;

  /// The parameters are those at the start, and measurement number n has the column first_measurement + n.
  enum Column : size_t { q_over_p, tx, ty, x, y, residual, first_measurement };
  using Row = std::array<double, first_measurement + max_measurements>;

  /// A small departure from the reference trajectory, or how something depends on one.
  struct State {
    double x = 0, y = 0, tx = 0, ty = 0;
  };

  /// How a field changes a departure's slopes.
  struct Turn {
    State into_tx, into_ty;
    double tx_per_q_over_p = 0, ty_per_q_over_p = 0;
  };

  struct Fit {
    /// An independent measurement of unit variance for each parameter, which involves only that and the later ones.
    /// So the last two say where the track starts, whatever its slopes are.
    std::array<Row, residual> of_parameters{};
    double chi2 = 0;
    size_t degrees_of_freedom = 0;

    /// With the best slopes for a track that is known to start there. Only for a fit without momentum.
    State starting_at(double start_x, double start_y) const;
  };

  explicit TrackEquations(double z);

  void move_to(double z);
  /// The covariance of a kink.
  void scatter(double xx, double xy, double yy);
  void turn(const Turn& turn);
  /// `miss` is the measurement less the reference's value for it.
  void measure(const State& sensitivity, double miss, double variance);
  /// A measurement without any weight or miss, whose unbiased_residual then says where the track is.
  void probe(const State& sensitivity);

  size_t measurements() const { return columns_ - first_measurement; }

  /// Of the measurements so far. Its chi2 is not a number if they do not fix the parameters.
  Fit fit(bool fits_momentum) const;

  /// Half the derivative of the fitted chi2 by this column's measurement, in the place `residual`, and half the second
  /// derivatives by it and each measurement up to itself.
  Row weights(const Fit& fit, size_t column) const;

  /// A measurement less what all the others predict for it.
  double unbiased_residual(const Fit& fit, size_t column) const;

private:
  static constexpr size_t size = 4;
  using Vector = std::array<double, size>;

  /// Adds to one coordinate a combination of all four.
  void add_to_coordinates(size_t first, const Vector& into_first, const Vector& into_second);

  double z_;
  size_t columns_ = first_measurement, probes_ = 0;
  /// x, y, tx and ty, as the filter would have them for each column.
  std::array<Row, size> states_{};
  std::array<Vector, size> covariance_{};
  /// The lower triangle of the rows in use.
  std::array<Row, std::tuple_size_v<Row>> products_;
};

}  // namespace blau
