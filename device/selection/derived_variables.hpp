#pragma once

// The variables of pairs and combinations that take more than a line to work out.

#include "device/selection/event_view.hpp"

namespace blau::derived {

using Masses = std::array<float, max_parts>;

BLAU_DEVICE float vertex_z(const EventView& event, uint32_t vertex) {
  return vertex == no_vertex ? 0 : event.primary_vertices[vertex].position.z;
}

BLAU_DEVICE Vector3 flight(const EventView& event, const TrackPair& pair) {
  if (pair.primary_vertex == no_vertex) return {};
  return pair.position - event.primary_vertices[pair.primary_vertex].position;
}

/// Calls visit(place, particle) for each part that is not a photon.
BLAU_DEVICE void for_each_track(const EventView& event, const Parts& parts, auto&& visit) {
  BLAU_UNROLL
  for (uint32_t place = 0; place < max_parts; ++place) {
    const Candidate part = parts.singles[place];
    if (place < parts.count && part.type != CandidateType::photon) visit(place, event.particle(part));
  }
}

BLAU_DEVICE float total_charge(const EventView& event, Candidate parent) {
  float sum = 0;
  for_each_track(event, event.parts_of_pair(parent),
                 [&](uint32_t /*place*/, const Particle& track) { sum += kinematics::charge(track); });
  return sum;
}

BLAU_DEVICE float mass_of(const Parts& parts, const Masses& masses) {
  Vector3 momentum = parts.momenta[0];
  float mass = masses[0];
  BLAU_UNROLL
  for (uint32_t place = 1; place < max_parts; ++place) {
    if (place >= parts.count) break;
    mass = kinematics::pair_mass(momentum, mass, parts.momenta[place], masses[place]);
    momentum = momentum + parts.momenta[place];
  }
  return mass;
}

BLAU_DEVICE Parts parts_with_brem(const EventView& event, Candidate parent) {
  Parts parts = event.parts_of_pair(parent);
  for_each_track(event, parts, [&](uint32_t place, const Particle& track) {
    parts.momenta[place] = (1 + kinematics::ratio(track.ecal.brem_energy, track.p)) * parts.momenta[place];
  });
  return parts;
}

/// Fits all its tracks to one point. They are measured from its own vertex and direction, so that the sums stay small.
BLAU_DEVICE float common_vertex_chi2(const EventView& event, Candidate parent) {
  constexpr float least_variance = 1e-8F;
  const TrackPair pair = event.pair(parent);
  const TrackState axis = kinematics::line_through(pair.position, pair.momentum);
  float weights = 0, offsets_squared = 0, offsets_by_slopes = 0, slopes_squared = 0;
  Vector3 offsets{}, slopes{};
  for_each_track(event, event.parts_of_pair(parent), [&](uint32_t /*place*/, const Particle& track) {
    const TrackState& line = track.state;
    const float weight = fast_reciprocal(max(least_variance, track.covariance.moved_by(axis.z - line.z).position));
    const Vector3 offset{line.x_at(axis.z) - axis.x, line.y_at(axis.z) - axis.y, 0};
    const Vector3 slope{line.tx - axis.tx, line.ty - axis.ty, 0};
    weights += weight;
    offsets = offsets + weight * offset;
    slopes = slopes + weight * slope;
    offsets_squared += weight * dot(offset, offset);
    offsets_by_slopes += weight * dot(offset, slope);
    slopes_squared += weight * dot(slope, slope);
  });
  const float variance = kinematics::ratio(1, weights);
  const float at_own_z = offsets_squared - dot(variance * offsets, offsets);
  const float gradient = offsets_by_slopes - dot(variance * offsets, slopes);
  const float curvature = slopes_squared - dot(variance * slopes, slopes);
  return max(0.F, at_own_z - gradient * kinematics::ratio(gradient, curvature));
}

}  // namespace blau::derived
