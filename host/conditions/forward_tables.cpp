#include "host/conditions/forward_tables.hpp"

#include <numeric>
#include <vector>

#include "device/event/units.hpp"
#include "host/conditions/forward_scattering.hpp"
#include "host/conditions/least_squares.hpp"
#include "host/conditions/transport.hpp"

namespace blau {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// A VELO track's line is the tangent to its path about here.
constexpr double velo_z = 500 * mm;
constexpr double max_step = 400 * mm;
/// A weaker field measures no momentum that is worth having.
constexpr double least_kick = 100 * MeV;

/// A particle from the origin that has crossed the field, and no material.
struct Flight {
  double tx, ty, q_over_p;
  /// From the straight line.
  double ut_offset;
  SciFiPath path;
};

class Spectrometer {
public:
  Spectrometer(const FieldMap& field, const ForwardModel& model) : field_(field), model_(model) {
    MatrixXd powers(layers, 4);
    for (Index layer = 0; layer < layers; ++layer) {
      const double dz = model.layers[layer].dz;
      powers.row(layer) << 1, dz, dz * dz, dz * dz * dz;
    }
    to_cubic_ = least_squares(powers, MatrixXd::Identity(layers, layers));
    to_parabola_ = least_squares(powers.leftCols(3), MatrixXd::Identity(layers, layers));
  }

  Flight fly(double tx, double ty, double q_over_p) const {
    Trajectory state = propagate(field_, {tx * velo_z, ty * velo_z, velo_z, tx, ty, q_over_p}, model_.ut_z, max_step);
    const double ut_offset = state.x - tx * model_.ut_z;
    std::array<double, layers> x{}, y{};
    for (Index layer = 0; layer < layers; ++layer) {
      state = propagate(field_, state, model_.scifi_z + model_.layers[layer].dz, max_step);
      x[layer] = state.x;
      y[layer] = state.y;
    }
    const auto term = [](const MatrixXd& fit, Index power, const auto& places) {
      double sum = 0;
      for (Index layer = 0; layer < layers; ++layer) sum += fit(power, layer) * places[layer];
      return static_cast<float>(sum);
    };
    const SciFiPath path{term(to_cubic_, 0, x),   term(to_cubic_, 1, x),    term(to_cubic_, 2, x),
                         term(to_cubic_, 3, x),   term(to_parabola_, 0, y), term(to_parabola_, 1, y),
                         term(to_parabola_, 2, y)};
    return {tx, ty, q_over_p, ut_offset, path};
  }

  /// Flights in every direction and of every momentum that ends in the SciFi.
  std::vector<Flight> scan() const {
    constexpr int steps = 6, momenta = 8;
    const double max_ty = model_.half_height / model_.scifi_z * 0.9;
    std::vector<Flight> flights;
    for (int column = -steps; column <= steps; ++column) {
      for (int row = -2 * steps; row < 2 * steps; ++row) {
        for (int step = -momenta; step < momenta; ++step) {
          const Flight flight = fly(ForwardModel::max_x_slope * column / steps, max_ty * (row + 0.5) / (2 * steps),
                                    (step + 0.5) / momenta / ForwardModel::min_p);
          if (abs(flight.path.x) < model_.half_width && abs(flight.path.tx) < 1) flights.push_back(flight);
        }
      }
    }
    return flights;
  }

private:
  static constexpr Index layers = SciFiGeometry::layer_count;

  const FieldMap& field_;
  const ForwardModel& model_;
  MatrixXd to_cubic_, to_parabola_;
};

constexpr Index series_terms = Index{ShiftSeries::powers} * MagnetDirection::terms;

/// What each coefficient of a SeriesByDirection is multiplied by, in SeriesByDirection::at and then per_shift.
void set_terms(MatrixXd& terms, Index row, const MagnetDirection& direction, double shift, double odd_factor,
               double even_factor) {
  Index column = 0;
  double shift_power = 1;
  for (uint32_t power = 0; power < ShiftSeries::powers; ++power, shift_power *= shift) {
    for (const float term : direction.even_powers()) {
      terms(row, column++) = term * shift_power * (power % 2 == 0 ? odd_factor : even_factor);
    }
  }
}

SeriesByDirection series_of(const MatrixXd& coefficients, Index column) {
  SeriesByDirection series{};
  Index row = 0;
  for (auto& of_power : series.coefficients) {
    for (float& coefficient : of_power) coefficient = static_cast<float>(coefficients(row++, column));
  }
  return series;
}

Bend<SeriesByDirection> fit_bend(const ForwardModel& model, const MagnetCrossing& crossing,
                                 const std::vector<Flight>& flights) {
  const auto rows = static_cast<Index>(flights.size());
  MatrixXd x_terms(rows, series_terms), y_terms(rows, series_terms), x_values(rows, 4), y_values(rows, 3);
  for (Index row = 0; row < rows; ++row) {
    const auto& [tx, ty, q_over_p, ut_offset, path] = flights[row];
    const ForwardLine line{static_cast<float>(tx * model.scifi_z + ut_offset * crossing.position_per_ut_offset),
                           static_cast<float>(tx + ut_offset * crossing.slope_per_ut_offset),
                           static_cast<float>(ty * model.scifi_z), static_cast<float>(ty)};
    const MagnetDirection direction = model.direction_of(line);
    const double shift = path.x - line.x;
    // Most tracks are stiff and near the beam, and the field beside the poles must not spoil the fit for them.
    const double weight = 1 / (1 + square(tx / 0.1) + square(ty / 0.06) + square(q_over_p * 4 * GeV));
    set_terms(x_terms, row, direction, shift, weight, weight * direction.x);
    set_terms(y_terms, row, direction, shift, weight * direction.x * direction.y, weight * direction.y);
    x_values.row(row) << path.tx - line.tx, path.x_square, path.x_cube, shift * shift / q_over_p;
    y_values.row(row) << path.y - line.y, path.ty - line.ty, path.y_square;
    x_values.row(row) *= weight / shift;
    y_values.row(row) *= weight / shift;
  }
  const MatrixXd in_x = least_squares(x_terms, x_values), in_y = least_squares(y_terms, y_values);
  return {series_of(in_x, 0), series_of(in_x, 1), series_of(in_x, 2), series_of(in_y, 0),
          series_of(in_y, 1), series_of(in_y, 2), series_of(in_x, 3)};
}

float mean(const auto& values) {
  return std::accumulate(values.begin(), values.end(), 0.F) / static_cast<float>(values.size());
}

void place_layers(const Geometry& geometry, ForwardModel& model) {
  const SciFiGeometry& scifi = geometry.scifi;
  model.ut_z = mean(geometry.ut.layer_z);
  model.scifi_z = mean(scifi.layer_z);
  model.dzdy = mean(scifi.layer_dzdy);
  for (uint32_t layer = 0; layer < SciFiGeometry::layer_count; ++layer) {
    model.layers[layer] = {.dz = scifi.layer_z[layer] - model.scifi_z, .dxdy = scifi.layer_dxdy[layer]};
  }
  constexpr uint32_t dies_per_layer = SciFiGeometry::die_count / SciFiGeometry::layer_count;
  for (uint32_t die = 4 * dies_per_layer; die < 5 * dies_per_layer; ++die) {
    model.half_width = max(model.half_width, abs(scifi.dies[die].x0));
    model.half_height = max(model.half_height, abs(scifi.fibres[die].y_inner + scifi.fibres[die].height));
  }
}

}  // namespace

std::shared_ptr<ForwardModel> make_forward_model(const Geometry& geometry) {
  auto model = std::make_shared<ForwardModel>();
  place_layers(geometry, *model);
  const Spectrometer spectrometer(geometry.field, *model);

  const Flight typical = spectrometer.fly(0, 0.05, 1 / (10 * GeV));
  if (!(abs(typical.path.tx / typical.q_over_p) > least_kick)) return model;
  model->has_field = 1;
  model->magnet_z = model->scifi_z - typical.path.x / typical.path.tx;
  for (ForwardLayer& layer : model->layers) layer.shift_per_x = typical.path.x / typical.path.x_at(layer.dz);

  add_scattering(*model);
  const std::vector<Flight> flights = spectrometer.scan();
  for (MagnetCrossing& crossing : model->crossings) crossing.bend = fit_bend(*model, crossing, flights);
  return model;
}

}  // namespace blau
