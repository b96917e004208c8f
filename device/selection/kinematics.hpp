#pragma once

// Quantities of tracks and pairs that cuts ask for, and the tables do not hold.

#include "device/ecal/showers.hpp"

namespace blau::kinematics {

BLAU_DEVICE float transverse(const Vector3& vector) { return sqrt(fma(vector.x, vector.x, vector.y * vector.y)); }

BLAU_DEVICE float length(const Vector3& vector) { return sqrt(dot(vector, vector)); }

/// Of the vector product.
BLAU_DEVICE float squared_area(const Vector3& left, const Vector3& right) {
  const Vector3 normal{fma(left.y, right.z, -left.z * right.y), fma(left.z, right.x, -left.x * right.z),
                       fma(left.x, right.y, -left.y * right.x)};
  return dot(normal, normal);
}

BLAU_DEVICE float area(const Vector3& left, const Vector3& right) { return sqrt(squared_area(left, right)); }

/// A quotient that is 0 rather than infinite or undefined.
BLAU_DEVICE float ratio(float numerator, float denominator) {
  return denominator > 1e-20F ? numerator / denominator : 0;
}

/// Towards positive z, and not of unit length.
BLAU_DEVICE Vector3 heading(const TrackState& state) { return {state.tx, state.ty, 1}; }

BLAU_DEVICE Vector3 heading(const BeamState& track) {
  const float sense = track.is_backward != 0 ? -1 : 1;
  return {sense * track.state.tx, sense * track.state.ty, sense};
}

BLAU_DEVICE Vector3 momentum(const Particle& track) {
  return track.p / sqrt(1 + track.state.squared_slope()) * heading(track.state);
}

BLAU_DEVICE Vector3 momentum(const EcalCluster& photon) { return photon.energy * photon.direction(); }

/// For a momentum towards positive z.
BLAU_DEVICE TrackState line_through(const Vector3& point, const Vector3& momentum) {
  const float inverse_pz = ratio(1, momentum.z);
  return {point.x, point.y, point.z, momentum.x * inverse_pz, momentum.y * inverse_pz};
}

/// About 14 along the beam.
BLAU_DEVICE float pseudorapidity(const Vector3& direction) {
  const float slope = max(ratio(transverse(direction), abs(direction.z)), 1e-6F);
  return copy_sign(log((1 + sqrt(fma(slope, slope, 1))) / slope), direction.z);
}

BLAU_DEVICE float azimuth(const Vector3& direction) { return atan2(direction.y, direction.x); }

BLAU_DEVICE float cosine(const Vector3& left, const Vector3& right) {
  return ratio(dot(left, right), length(left) * length(right));
}

BLAU_DEVICE float angle(const Vector3& left, const Vector3& right) {
  return atan2(area(left, right), dot(left, right));
}

BLAU_DEVICE float charge(const Particle& particle) { return copy_sign(1, particle.q_over_p); }

BLAU_DEVICE uint32_t degrees_of_freedom(const VeloTrack& track) { return 2 * track.hit_count - 4; }

/// With the momentum that it had before it radiated.
BLAU_DEVICE Particle with_brem(Particle particle) {
  particle.pt = fma(particle.ecal.brem_energy, ratio(particle.pt, particle.p), particle.pt);
  particle.p += particle.ecal.brem_energy;
  return particle;
}

/// Both E1 E2 - p1 p2 and 1 - cos(angle) are written without a difference, which would lose the mass of a fast pair.
BLAU_DEVICE float pair_mass(const Vector3& first, float first_mass, const Vector3& second, float second_mass) {
  const float first_p2 = dot(first, first), second_p2 = dot(second, second);
  const float first_m2 = square(first_mass), second_m2 = square(second_mass);
  const float momenta = sqrt(first_p2 * second_p2);
  const float energies = sqrt((first_p2 + first_m2) * (second_p2 + second_m2));
  const float from_masses =
      ratio(first_m2 * second_p2 + second_m2 * first_p2 + first_m2 * second_m2, energies + momenta);
  const float from_angle = ratio(squared_area(first, second), momenta + dot(first, second));
  return sqrt(first_m2 + second_m2 + 2 * (from_masses + from_angle));
}

/// The least mass of a parent that flew along `flight`, if the pair is all but a massless part of its decay.
BLAU_DEVICE float corrected_mass(float mass, const Vector3& momentum, const Vector3& flight) {
  const float across = ratio(area(momentum, flight), length(flight));
  return sqrt(square(mass) + square(across)) + across;
}

}  // namespace blau::kinematics
