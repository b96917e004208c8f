#include "host/conditions/transport.hpp"

namespace blau {
namespace {

/// Derivatives by z.
struct Rates {
  double x;
  double y;
  double tx;
  double ty;
};

Rates rates_at(const FieldMap& field, const Trajectory& state) {
  const FieldVector b = field.at(static_cast<float>(state.x), static_cast<float>(state.y), static_cast<float>(state.z));
  const double tx = state.tx;
  const double ty = state.ty;
  const double bend = curvature_per_tesla * state.q_over_p * sqrt(1 + tx * tx + ty * ty);
  return {tx, ty, bend * (tx * ty * b.x - (1 + tx * tx) * b.y + ty * b.z),
          bend * ((1 + ty * ty) * b.x - tx * ty * b.y - tx * b.z)};
}

Trajectory advance(const Trajectory& state, const Rates& rates, double dz) {
  return {state.x + dz * rates.x,   state.y + dz * rates.y,   state.z + dz,
          state.tx + dz * rates.tx, state.ty + dz * rates.ty, state.q_over_p};
}

Trajectory runge_kutta_step(const FieldMap& field, const Trajectory& state, double dz) {
  const Rates first = rates_at(field, state);
  const Rates second = rates_at(field, advance(state, first, dz / 2));
  const Rates third = rates_at(field, advance(state, second, dz / 2));
  const Rates fourth = rates_at(field, advance(state, third, dz));
  const auto mean = [&](double Rates::* rate) {
    return (first.*rate + 2 * (second.*rate + third.*rate) + fourth.*rate) * (1. / 6);
  };
  return advance(state, {mean(&Rates::x), mean(&Rates::y), mean(&Rates::tx), mean(&Rates::ty)}, dz);
}

}  // namespace

Trajectory propagate(const FieldMap& field, Trajectory state, double z, double max_step) {
  constexpr int32_t max_steps = 1 << 20;
  const double distance = z - state.z;
  const int32_t steps = clamp(to_int(std::ceil(static_cast<float>(abs(distance) / max_step))), 1, max_steps);
  for (int32_t step = 0; step < steps; ++step) state = runge_kutta_step(field, state, distance / steps);
  state.z = z;
  return state;
}

}  // namespace blau
