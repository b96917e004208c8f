// The variable is the path length, not z, so that soft particles can curl up and turn back.
//
// A third of the simulation's time goes here, so each vector is one register of floats. Their rounding, under a
// micron in a step, is far below any scattering.

#include "input/simulation/flight.hpp"

#include "device/event/units.hpp"

namespace blau::simulated {
namespace {

/// x, y, z and 0.
using Packed = float __attribute__((vector_size(16)));

/// The field is taken to be uniform over a step shorter than this.
constexpr float short_step = 110 * mm;
constexpr float longest_step = 1800 * mm, largest_turn = 0.5;

Packed pack(const auto& a) { return Packed{static_cast<float>(a.x), static_cast<float>(a.y), static_cast<float>(a.z)}; }
Packed rotated(Packed a) { return __builtin_shufflevector(a, a, 1, 2, 0, 3); }
Packed cross(Packed a, Packed b) { return rotated(a * rotated(b) - rotated(a) * b); }

float squared(Packed a) {
  const Packed squares = a * a;
  return squares[0] + squares[1] + squares[2];
}

/// For a vector whose length is near 1, without a square root or a division.
Packed renormalised(Packed direction) { return (1.5F - 0.5F * squared(direction)) * direction; }

struct Path {
  const FieldMap& map;
  /// The curvature in 1 T.
  float bending;
  Packed position, direction, field;
  float field_z;

  bool has_field_at(float z) const { return abs(z - field_z) < 8 * mm; }

  Packed look_up(Packed point) {
    field_z = point[2];
    return field = pack(map.at(point[0], point[1], point[2]));
  }

  /// The path to the plane, or as much of it as one step can take. `straight` is that along a straight line.
  float choose_step(float straight) const {
    const float curvature_squared = square(bending) * squared(field);
    if (!(square(straight) * curvature_squared < square(largest_turn) && abs(straight) < longest_step)) {
      return min(longest_step, largest_turn / sqrt(curvature_squared));
    }
    const float slowing = 0.5F * straight * bending * cross(direction, field)[2] / direction[2];
    return straight * (1 - clamp(slowing, -0.5F, 0.5F));
  }

  /// The mean field over a short step. That in the VELO is weak and changes slowly, so one value serves several steps.
  /// It is taken ahead of the particle: one that always lay behind would bias the bend.
  Packed field_over(float step) {
    constexpr float reach = 80 * mm, velo_end = 800 * mm;
    if (position[2] < velo_end) {
      return abs(position[2] - field_z) < reach ? field : look_up(position + 0.8F * reach * direction);
    }
    if (has_field_at(position[2] + step)) return field;
    const Packed at_start = field;
    return 0.5F * (at_start + look_up(position + step * direction));
  }

  void follow_helix(float step) {
    const Packed rotation = (bending * step) * field_over(step);
    const Packed first = cross(direction, rotation), second = cross(first, rotation);
    position += step * (direction + 0.5F * first + (1.F / 6) * second);
    direction = renormalised(direction + (1 - squared(rotation) * (1.F / 6)) * first + 0.5F * second);
  }

  /// Nystroem's form of the fourth-order Runge-Kutta method. Both look-ups are placed by the first estimate of the
  /// curve, so that neither waits for the other.
  void runge_kutta_step(float step) {
    const float half = step / 2, sixth = step * (1.F / 6);
    const Packed k1 = bending * cross(direction, field);
    const Packed middle = bending * look_up(position + half * (direction + (half / 2) * k1));
    const Packed end = bending * look_up(position + step * (direction + half * k1));
    const Packed k2 = cross(direction + half * k1, middle);
    const Packed k3 = cross(direction + half * k2, middle);
    const Packed k4 = cross(direction + step * k3, end);
    position += step * (direction + sixth * (k1 + k2 + k3));
    direction = renormalised(direction + sixth * (k1 + 2 * (k2 + k3) + k4));
  }

  Arrival follow(float z, double& to_decay) {
    // A particle that needs more steps than this between two planes is a spiral of a few MeV.
    constexpr int most_steps = 10;
    const float heading = direction[2];
    float straight = (z - position[2]) / heading;
    for (int steps = 0; steps < most_steps; ++steps) {
      if (field_z == infinity || (abs(straight) >= short_step && !has_field_at(position[2]))) look_up(position);
      const float step = min(choose_step(straight), static_cast<float>(to_decay));
      abs(straight) < short_step ? follow_helix(step) : runge_kutta_step(step);
      to_decay -= step;
      if (to_decay < 1 * um) return Arrival::decayed;
      if (!(direction[2] * heading > 0)) return Arrival::turned_back;
      straight = (z - position[2]) / direction[2];
      // A curved path misses the plane by a little, which one term of the curve makes up for.
      if (!(abs(straight) < 3 * mm)) continue;
      position += straight * direction;
      direction += (straight * bending) * cross(direction, field);
      return Arrival::arrived;
    }
    return Arrival::trapped;
  }
};

}  // namespace

Arrival fly_in_field(Flight& flight, const FieldMap& field, double z) {
  const auto bending = static_cast<float>(curvature_per_tesla * flight.charge / flight.momentum);
  Path path{field, bending, pack(flight.position), pack(flight.direction), pack(flight.field), flight.field_z};
  const Arrival arrival = path.follow(static_cast<float>(z), flight.to_decay);
  flight.position = {path.position[0], path.position[1], arrival == Arrival::arrived ? z : path.position[2]};
  flight.direction = {path.direction[0], path.direction[1], path.direction[2]};
  flight.field = {path.field[0], path.field[1], path.field[2]};
  flight.field_z = path.field_z;
  return arrival;
}

}  // namespace blau::simulated
