// The variable is the path length, not z, so that soft particles can curl up and turn back.
//
// This would be a third of the simulation's time, so several particles take each step together, in the lanes of vector
// registers. The rounding of floats, under a micron in a step, is far below any scattering.

#include "input/simulation/flight.hpp"

#include "device/event/units.hpp"

namespace blau::simulated {
namespace {

using Lanes = float __attribute__((vector_size(sizeof(float) * flights_at_once)));
/// All ones in a lane where a condition holds.
using Mask = decltype(Lanes{} < 0);

struct Vectors {
  Lanes x{}, y{}, z{};

  void set(size_t lane, const auto& value) {
    x[lane] = static_cast<float>(value.x);
    y[lane] = static_cast<float>(value.y);
    z[lane] = static_cast<float>(value.z);
  }
};

Vectors operator+(const Vectors& a, const Vectors& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
Vectors operator*(const auto& factor, const Vectors& a) { return {factor * a.x, factor * a.y, factor * a.z}; }
Lanes squared(const Vectors& a) { return a.x * a.x + a.y * a.y + a.z * a.z; }
Lanes size_of(const Lanes& a) { return a < 0 ? -a : a; }

Vectors cross(const Vectors& a, const Vectors& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

Vectors choose(const Mask& first, const Vectors& a, const Vectors& b) {
  return {first ? a.x : b.x, first ? a.y : b.y, first ? a.z : b.z};
}

uint32_t bits_of(const Mask& mask) {
  uint32_t bits = 0;
  for (size_t lane = 0; lane < flights_at_once; ++lane) bits |= mask[lane] & 1U << lane;
  return bits;
}

/// Within this distance in z, the field is not looked up again.
constexpr float same_field = 8 * mm;
/// Over a step shorter than this, the field is taken to change linearly.
constexpr float short_step = 110 * mm;
/// The VELO's field is weak and changes slowly, so a value serves this far to either side.
constexpr float same_field_in_velo = 60 * mm, velo_end = 790 * mm;
constexpr float longest_step = 1800 * mm, largest_turn = 0.5;

struct Paths {
  const FieldMap& map;
  /// The curvature in 1 T.
  Lanes bending{};
  Lanes to_decay{}, field_z{};
  Vectors position{}, direction{}, field{};
  Mask flying{};

  void look_up(const Mask& wanted, const Vectors& points, Vectors& values) const {
    for (uint32_t left = bits_of(wanted & flying); left != 0; left &= left - 1) {
      const uint32_t lane = lowest_bit(left);
      values.set(lane, map.at(points.x[lane], points.y[lane], points.z[lane]));
    }
  }

  void renew_field(const Mask& wanted, const Vectors& points) {
    look_up(wanted, points, field);
    field_z = wanted & flying ? points.z : field_z;
  }

  /// The path to the plane, or as much of it as one step can take. `straight` is that along a straight line.
  Lanes choose_step(const Lanes& straight) const {
    Lanes curvature = bending * bending * squared(field);
    for (size_t lane = 0; lane < flights_at_once; ++lane) curvature[lane] = sqrt(float{curvature[lane]});
    const Lanes longest = curvature * longest_step < largest_turn ? longest_step : largest_turn / curvature;
    const Lanes slowing = 0.5F * straight * bending * cross(direction, field).z / direction.z;
    const Lanes curved = size_of(slowing) < 0.5F ? straight * (1 - slowing) : straight;
    const Lanes step = size_of(straight) < longest ? curved : longest;
    return flying ? (step < to_decay ? step : to_decay) : 0;
  }

  /// Nystroem's form of the fourth-order Runge-Kutta method.
  void take_step(const Lanes& step, const Mask& is_long) {
    const Lanes half = step / 2, sixth = step * (1.F / 6);
    const Vectors at_start = field, k1 = bending * cross(direction, field);
    const Vectors end = position + step * (direction + half * k1);
    // In the VELO the field is taken ahead of the particle: one that always lay behind would bias the bend.
    const Mask in_velo = ~is_long & (position.z < velo_end);
    const Lanes tolerance = in_velo ? same_field_in_velo : Lanes{} + same_field;
    renew_field(size_of(end.z - field_z) > tolerance, end + (in_velo ? 0.7F * tolerance : 0) * direction);
    Vectors in_middle = 0.5F * (at_start + field);
    look_up(is_long, position + half * (direction + (half / 2) * k1), in_middle);

    const Vectors k2 = bending * cross(direction + half * k1, in_middle);
    const Vectors k3 = bending * cross(direction + half * k2, in_middle);
    const Vectors k4 = bending * cross(direction + step * k3, field);
    position = position + step * (direction + sixth * (k1 + k2 + k3));
    const Vectors turned = direction + sixth * (k1 + 2.F * (k2 + k3) + k4);
    direction = choose(flying, (1.5F - 0.5F * squared(turned)) * turned, direction);
    to_decay -= step;
  }

  /// Returns those that arrive.
  Mask follow(float z) {
    // A particle that needs more steps than this between two planes is a spiral of a few MeV.
    constexpr int most_steps = 10;
    const Lanes heading = direction.z;
    Lanes straight = (z - position.z) / heading;
    Mask arrived{};
    for (int steps = 0; steps < most_steps && bits_of(flying) != 0; ++steps) {
      const Mask is_long = size_of(straight) > short_step;
      renew_field((field_z == infinity) | (is_long & (size_of(position.z - field_z) > same_field)), position);
      take_step(choose_step(straight), is_long);
      flying &= (to_decay > 0) & (direction.z * heading > 0);
      straight = (z - position.z) / direction.z;
      // A curved path misses the plane by a little, which one term of the curve makes up for.
      const Mask is_near = flying & (size_of(straight) < 3 * mm);
      const Lanes rest = is_near ? straight : 0;
      position = position + rest * direction;
      direction = direction + (rest * bending) * cross(direction, field);
      arrived |= is_near;
      flying &= ~is_near;
    }
    return arrived;
  }
};

}  // namespace

void fly_in_field(std::span<Flight* const> flights, const FieldMap& field, double z) {
  Paths paths{field};
  for (size_t lane = 0; lane < flights.size(); ++lane) {
    const Flight& flight = *flights[lane];
    paths.bending[lane] = static_cast<float>(curvature_per_tesla * flight.charge / flight.momentum);
    paths.to_decay[lane] = static_cast<float>(flight.to_decay);
    paths.field_z[lane] = flight.field_z;
    paths.position.set(lane, flight.position);
    paths.direction.set(lane, flight.direction);
    paths.field.set(lane, flight.field);
    paths.flying[lane] = -1;
  }
  const Mask arrived = paths.follow(static_cast<float>(z));
  for (size_t lane = 0; lane < flights.size(); ++lane) {
    Flight& flight = *flights[lane];
    flight.to_decay = paths.to_decay[lane];
    flight.field_z = paths.field_z[lane];
    flight.position = {paths.position.x[lane], paths.position.y[lane], arrived[lane] != 0 ? z : paths.position.z[lane]};
    flight.direction = {paths.direction.x[lane], paths.direction.y[lane], paths.direction.z[lane]};
    flight.field = {paths.field.x[lane], paths.field.y[lane], paths.field.z[lane]};
    const Arrival stopped = flight.to_decay > 0 ? Arrival::turned_back : Arrival::decayed;
    flight.arrival = arrived[lane] != 0 ? Arrival::arrived : (paths.flying[lane] != 0 ? Arrival::trapped : stopped);
  }
}

}  // namespace blau::simulated
