// The downstream model's series are fitted to daughters of decays before the UT, flown through the field. The fringe
// field's nodes come from flying back along a few rays.

#include "host/conditions/downstream_tables.hpp"

#include <vector>

#include "host/conditions/forward_scattering.hpp"
#include "host/conditions/forward_tables.hpp"
#include "host/conditions/least_squares.hpp"
#include "host/conditions/transport.hpp"

namespace blau {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr double max_step = 400 * mm;
/// How far the true field may be from ours, as an error of the place and of the slope in the UT, times the momentum.
constexpr double field_position_error = 2 * mm * GeV, field_slope_error = 0.5e-3 * GeV;

struct Flight {
  UtPath path;
  SciFiChord chord;
  float q_over_p;
  /// Most tracks are stiff and near the beam, and the field beside the poles must not spoil the fit for them.
  double weight;
};

Flight fly(const FieldMap& field, const DownstreamModel& model, const Trajectory& in_ut) {
  constexpr double ut_half_depth = 150 * mm;
  const auto to = [&](const Trajectory& from, double z) { return propagate(field, from, z, max_step); };
  const double bow = to(in_ut, in_ut.z - ut_half_depth).x + to(in_ut, in_ut.z + ut_half_depth).x - 2 * in_ut.x;
  const Trajectory before = to(in_ut, model.scifi_z - model.station_gap), middle = to(before, model.scifi_z);
  const Trajectory after = to(middle, model.scifi_z + model.station_gap);
  const auto f = [](double value) { return static_cast<float>(value); };
  const double span = 2. * model.station_gap;
  return {{f(in_ut.x), f(in_ut.tx), f(in_ut.y), f(in_ut.ty), f(bow / (2 * square(ut_half_depth)))},
          {f(middle.x), f((after.x - before.x) / span), f(middle.y), f((after.y - before.y) / span)},
          f(in_ut.q_over_p),
          1 / (1 + square(in_ut.tx / 0.1) + square(in_ut.ty / 0.06) + square(in_ut.q_over_p * 4 * GeV))};
}

/// Flights from every part of the UT, of every momentum that ends in the SciFi, that point back to the origin or aside.
std::vector<Flight> scan(const FieldMap& field, const ForwardModel& forward, const DownstreamModel& model) {
  constexpr int count = 2500;
  constexpr double decay_momentum = 150 * MeV;
  const double max_ty = 0.9 * forward.half_height / forward.scifi_z;
  std::vector<Flight> flights;
  for (int number = 1; number <= count; ++number) {
    // The multiples of the roots of primes fill a box evenly.
    const auto share = [number](double prime) { return 2 * std::fmod(number * sqrt(prime), 1.) - 1; };
    const double x_per_z = 0.3 * share(2), y_per_z = max_ty * share(3), q_over_p = share(5) / ForwardModel::min_p;
    const double aside = decay_momentum * (abs(q_over_p) + 1 / (20 * GeV));
    const Flight flight = fly(field, model,
                              {x_per_z * model.ut_z, y_per_z * model.ut_z, model.ut_z, x_per_z + aside * share(7),
                               y_per_z + 0.5 * aside * share(11), q_over_p});
    const SciFiChord& chord = flight.chord;
    if (abs(chord.x) < forward.half_width && abs(chord.y) < forward.half_height && abs(chord.tx) < 1)
      flights.push_back(flight);
  }
  return flights;
}

template <class Terms>
Terms fit_series(const DownstreamModel& model, const std::vector<Flight>& flights,
                 Terms (DownstreamCourse::*terms_of)() const, float UtPath::* member) {
  Terms fitted{};
  const auto rows = static_cast<Index>(flights.size()), columns = static_cast<Index>(fitted.size());
  MatrixXd terms(rows, columns), values(rows, 1);
  for (Index row = 0; row < rows; ++row) {
    const Flight& flight = flights[row];
    const DownstreamCourse course = model.course_of(flight.chord, flight.q_over_p);
    const Terms own = (course.*terms_of)();
    // The scattering grows with the kick, so an error counts by its share of that.
    const double weight = flight.weight / (abs(course.kick) + 0.03);
    for (Index column = 0; column < columns; ++column) terms(row, column) = weight * course.kick * own[column];
    values(row, 0) = weight * (flight.path.*member - model.straight_path(flight.chord).*member);
  }
  const MatrixXd solution = least_squares(terms, values);
  for (Index column = 0; column < columns; ++column) fitted[column] = static_cast<float>(solution(column, 0));
  return fitted;
}

/// Adds an error that moves the position and the slope by so much, for one standard deviation.
void add_error(LineSpread& spread, float Spread::* part, double position, double slope) {
  spread.position.*part += static_cast<float>(position * position);
  spread.position_slope.*part += static_cast<float>(position * slope);
  spread.slope.*part += static_cast<float>(slope * slope);
}

/// The errors of a chord that is continued to the UT. Each station measures its position to `station_error`.
LineSpread spread_of(const ForwardModel& forward, const DownstreamModel& model, double station_error) {
  const double gap = model.station_gap, back = model.ut_z - model.scifi_z;
  LineSpread spread{};
  for (const auto& [z, thickness] : material_of(forward)) {
    if (z <= model.ut_z) continue;
    const double kink = scattering_constant * sqrt(thickness), to_middle = model.scifi_z - z;
    const double slope = (max(to_middle + gap, 0.) - max(to_middle - gap, 0.)) / (2 * gap);
    add_error(spread, &Spread::at_unit_momentum, kink * (max(to_middle, 0.) + slope * back), kink * slope);
  }
  const double slope_error = station_error / (sqrt(2.) * gap);
  add_error(spread, &Spread::constant, slope_error * back, slope_error);
  add_error(spread, &Spread::constant, station_error, 0);
  add_error(spread, &Spread::at_unit_momentum, field_position_error, 0);
  add_error(spread, &Spread::at_unit_momentum, 0, field_slope_error);
  return spread;
}

/// The material from one z to before another.
double thickness_between(const ForwardModel& forward, double from, double to) {
  double sum = 0;
  for (const auto& [z, thickness] : material_of(forward)) sum += z >= from && z < to ? thickness : 0;
  return sum;
}

float energy_loss_between(const ForwardModel& forward, double from, double to) {
  const double share = thickness_between(forward, from, to) / thickness_between(forward, 0, forward.magnet_z);
  return static_cast<float>(share * forward.energy_loss);
}

/// What the field adds to the tangent of a track along a ray, for q/p = 1/MeV, by the time it is back at each node.
std::vector<Trajectory> bends_along(const FieldMap& field, double ut_z, double x_per_z, double y_per_z) {
  constexpr double p = 1000 * GeV;
  const Trajectory start{x_per_z * ut_z, y_per_z * ut_z, ut_z, x_per_z, y_per_z, 1 / p};
  std::vector<Trajectory> bends;
  Trajectory state = start;
  for (uint32_t node = 0; node < FringeField::node_count; ++node) {
    state = propagate(field, state, ut_z - node * double{FringeField::node_spacing});
    const double back = ut_z - state.z;
    bends.push_back({p * (state.x + back * state.tx - start.x), p * (state.y + back * state.ty - start.y), state.z,
                     p * (state.tx - start.tx), p * (state.ty - start.ty)});
  }
  return bends;
}

}  // namespace

std::shared_ptr<DownstreamModel> make_downstream_model(const Geometry& geometry) {
  auto model = std::make_shared<DownstreamModel>();
  const auto forward = make_forward_model(geometry);
  if (forward->has_field == 0) return model;
  model->ut_z = forward->ut_z;
  model->magnet_z = forward->magnet_z;
  model->scifi_z = forward->scifi_z;
  model->station_gap = (forward->layers[9].dz + forward->layers[10].dz) / 2;
  model->dzdy = forward->dzdy;
  const Flight typical = fly(geometry.field, *model, {0, 0.05 * model->ut_z, model->ut_z, 0, 0.05, 1 / (10 * GeV)});
  model->kick_momentum = typical.chord.tx / typical.q_over_p;

  const std::vector<Flight> flights = scan(geometry.field, *forward, *model);
  model->x = fit_series(*model, flights, &DownstreamCourse::x_terms, &UtPath::x);
  model->tx = fit_series(*model, flights, &DownstreamCourse::x_terms, &UtPath::tx);
  model->x_square = fit_series(*model, flights, &DownstreamCourse::x_terms, &UtPath::x_square);
  model->y = fit_series(*model, flights, &DownstreamCourse::y_terms, &UtPath::y);
  model->ty = fit_series(*model, flights, &DownstreamCourse::y_terms, &UtPath::ty);

  // A station has two layers of either kind.
  const double station_error = sqrt(forward->hit.constant / 2);
  model->x_spread = spread_of(*forward, *model, station_error);
  model->y_spread = spread_of(*forward, *model, station_error / abs(forward->layers[1].dxdy));
  const double ut_thickness = thickness_between(*forward, model->ut_z, model->ut_z + 1 * mm);
  model->ut_kink_variance = static_cast<float>(square(scattering_constant) * ut_thickness / UtGeometry::layer_count);
  model->energy_loss = energy_loss_between(*forward, model->ut_z, model->magnet_z);
  return model;
}

std::shared_ptr<FringeField> make_fringe_field(const Geometry& geometry) {
  constexpr double ray = 0.12;
  auto fringe = std::make_shared<FringeField>();
  const auto forward = make_forward_model(geometry);
  if (forward->has_field == 0) return fringe;
  const double ut_z = forward->ut_z;
  const auto on_axis = bends_along(geometry.field, ut_z, 0, 0), beside = bends_along(geometry.field, ut_z, ray, 0);
  const auto above = bends_along(geometry.field, ut_z, 0, ray), between = bends_along(geometry.field, ut_z, ray, ray);
  for (uint32_t number = 0; number < FringeField::node_count; ++number) {
    const auto bend = [&](double Trajectory::* in_x, double Trajectory::* in_y) {
      const double constant = on_axis[number].*in_x;
      const auto per_square = [](double change) { return static_cast<float>(change / square(ray)); };
      return FringeField::Bend{static_cast<float>(constant), per_square(beside[number].*in_x - constant),
                               per_square(above[number].*in_x - constant), per_square(between[number].*in_y)};
    };
    const double node_z = on_axis[number].z;
    LineSpread scattering{};
    for (const auto& [z, thickness] : material_of(*forward)) {
      const double kink = z >= node_z && z < ut_z ? scattering_constant * sqrt(thickness) : 0;
      add_error(scattering, &Spread::at_unit_momentum, kink * (ut_z - z), kink);
    }
    fringe->nodes[number] = {bend(&Trajectory::x, &Trajectory::y), bend(&Trajectory::tx, &Trajectory::ty),
                             scattering.at(1), energy_loss_between(*forward, node_z, ut_z)};
  }
  return fringe;
}

}  // namespace blau
