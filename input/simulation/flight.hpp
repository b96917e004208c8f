#pragma once

#include "host/conditions/transport.hpp"
#include "input/simulation/vector.hpp"

namespace blau::simulated {

enum class Arrival { arrived, decayed, turned_back, trapped };

/// A particle on its way through the detector.
struct Flight {
  /// Its place in the event's list of particles.
  uint32_t particle;
  int32_t pdg_code;
  int charge;
  double mass;
  double momentum;
  Vector position;
  /// Of length 1.
  Vector direction;
  /// The path that is left until it decays.
  double to_decay = infinity;
  /// The field where it was last looked up, and the z of that place.
  FieldVector field;
  float field_z = infinity;
  /// How its last move ended.
  Arrival arrival = Arrival::arrived;

  double energy() const { return sqrt(square(momentum) + square(mass)); }
};

inline constexpr size_t flights_at_once = 8;

/// For up to flights_at_once charged particles. Within the magnet, the result is good to 0.06% of the bend if `z` is at
/// most 400 mm away.
void fly_in_field(std::span<Flight* const> flights, const FieldMap& field, double z);

inline void fly_straight(Flight& flight, double z) {
  const double path = (z - flight.position.z) / flight.direction.z;
  flight.position = flight.position + min(path, flight.to_decay) * flight.direction;
  flight.to_decay -= path;
  flight.arrival = flight.to_decay > 0 ? Arrival::arrived : Arrival::decayed;
  if (flight.arrival == Arrival::arrived) flight.position.z = z;
}

/// Moves the particle to `z`, which lies ahead of it, or as far as it gets. It meets no material.
inline Arrival fly_to(Flight& flight, const FieldMap& field, double z) {
  flight.charge == 0 ? fly_straight(flight, z) : fly_in_field(std::array{&flight}, field, z);
  return flight.arrival;
}

}  // namespace blau::simulated
