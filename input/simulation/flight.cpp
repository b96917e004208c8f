// The variable is the path length, not z, so that soft particles can curl up and turn back.

#include "input/simulation/flight.hpp"

#include "device/event/units.hpp"

namespace blau::simulated {
namespace {

/// The field is taken to be uniform over a step shorter than this.
constexpr double short_step = 80 * mm;

Vector look_up(Flight& flight, const FieldMap& field, const Vector& point) {
  const FieldVector value =
      field.at(static_cast<float>(point.x), static_cast<float>(point.y), static_cast<float>(point.z));
  flight.field_position = point;
  return flight.field = {value.x, value.y, value.z};
}

/// Saves a look-up if the last one was within `tolerance`.
Vector field_near(Flight& flight, const FieldMap& field, const Vector& point, double tolerance) {
  const Vector moved = point - flight.field_position;
  return dot(moved, moved) < square(tolerance) ? flight.field : look_up(flight, field, point);
}

/// The VELO's field is weak and changes slowly, so one value serves several short steps. It is taken ahead of the
/// particle: one that always lay behind would bias the bend.
Vector field_for_short_step(Flight& flight, const FieldMap& field, const Vector& middle) {
  constexpr double reach = 60 * mm;
  if (middle.z > 800 * mm) return field_near(flight, field, middle, 10 * mm);
  const Vector moved = middle - flight.field_position;
  if (dot(moved, moved) < square(reach)) return flight.field;
  return look_up(flight, field, middle + 0.8 * reach * flight.direction);
}

void helix_step(Flight& flight, const FieldMap& field, double bending, double step) {
  const Vector middle = flight.position + (step / 2) * flight.direction;
  const Vector rotation = (bending * step) * field_for_short_step(flight, field, middle);
  const Vector first = cross(flight.direction, rotation), second = cross(first, rotation);
  flight.position = flight.position + step * (flight.direction + 0.5 * first + (1. / 6) * second);
  flight.direction = unit(flight.direction + first + 0.5 * second + (1. / 6) * cross(second, rotation));
}

/// Nystroem's form of the fourth-order Runge-Kutta method.
void runge_kutta_step(Flight& flight, const FieldMap& field, double bending, double step) {
  const Vector start = flight.position, heading = flight.direction;
  const Vector k1 = bending * cross(heading, field_near(flight, field, start, 1 * mm));
  const Vector middle = bending * look_up(flight, field, start + (step / 2) * heading + (step * step / 8) * k1);
  const Vector k2 = cross(heading + (step / 2) * k1, middle);
  const Vector k3 = cross(heading + (step / 2) * k2, middle);
  const Vector end = bending * look_up(flight, field, start + step * heading + (step * step / 2) * k3);
  const Vector k4 = cross(heading + step * k3, end);
  flight.position = start + step * heading + (step * step / 6) * (k1 + k2 + k3);
  flight.direction = unit(heading + (step / 6) * (k1 + 2 * (k2 + k3) + k4));
}

}  // namespace

double longest_step(Flight& flight, const FieldMap& field) {
  if (flight.charge == 0) return infinity;
  constexpr double largest_turn = 0.5;
  // The field is less even near the magnet's poles.
  const double longest = abs(flight.direction.y) < 0.13 ? 500 * mm : 250 * mm;
  const Vector here = field_near(flight, field, flight.position, 150 * mm);
  const double reach = largest_turn / curvature_per_tesla * flight.momentum;
  return square(reach) > square(longest) * dot(here, here) ? longest : reach / length(here);
}

void advance(Flight& flight, const FieldMap& field, double step) {
  if (flight.charge == 0) {
    flight.position = flight.position + step * flight.direction;
    return;
  }
  const double bending = curvature_per_tesla * flight.charge / flight.momentum;
  if (abs(step) < short_step) {
    helix_step(flight, field, bending, step);
  } else {
    runge_kutta_step(flight, field, bending, step);
  }
}

}  // namespace blau::simulated
