#pragma once

// Joins two candidates. A daughter that has decayed flies along its momentum, through its own vertex, so the vertex of
// a combination is that of two lines, like a pair's. Photons have no line, and leave the vertex to the other daughter.

#include "device/selection/event_view.hpp"
#include "device/vertex/pair_fit.hpp"

namespace blau {

struct DaughterFlight {
  Vector3 momentum;
  bool has_line = false;
  TrackState line;
  ProjectionCovariance covariance;
  uint32_t primary_vertex = no_vertex;
  float flight_chi2 = 0;
};

BLAU_DEVICE DaughterFlight flight_of(const EventView& event, Candidate daughter, const Parts& parts) {
  Vector3 momentum{};
  bool has_track = false;
  for (uint32_t place = 0; place < parts.count; ++place) {
    momentum = momentum + parts.momenta[place];
    has_track |= parts.singles[place].type != CandidateType::photon;
  }
  if (!has_track) return {.momentum = momentum, .line = {}, .covariance = {}};
  if (parts.count == 1) {
    const Particle track = event.particle(daughter);
    return {momentum, true, track.state, track.covariance, track.primary_vertex};
  }
  const TrackPair pair = event.pair(daughter);
  return {
      momentum,        true, kinematics::line_through(pair.position, momentum), pair.covariance, pair.primary_vertex,
      pair.flight_chi2};
}

BLAU_DEVICE TrackPair fit_daughters(const DaughterFlight& first, const DaughterFlight& second,
                                    const Rows<PrimaryVertex>& vertices) {
  TrackPair pair{.momentum = first.momentum + second.momentum, .daughter_momenta = {first.momentum, second.momentum}};
  if (first.has_line && second.has_line) {
    const PairFit fit = fit_lines(first.line, first.covariance, second.line, second.covariance);
    const ClosestVertex origin = closest_vertex(kinematics::line_through(fit.position(), pair.momentum), vertices);
    const float share = first.momentum.z / pair.momentum.z;
    pair.position = fit.position();
    pair.vertex_chi2 = fit.chi2;
    pair.doca = sqrt(squared_doca(first.line, second.line));
    pair.primary_vertex = origin.index;
    pair.ip = origin.distance;
    pair.flight_chi2 = origin.index == no_vertex ? 0 : fit.flight_chi2(vertices[origin.index]);
    pair.covariance = {fit.across_variance, 0,
                       square(share) * first.covariance.slope + square(1 - share) * second.covariance.slope};
    return pair;
  }
  const DaughterFlight& charged = first.has_line ? first : second;
  pair.position = {charged.line.x, charged.line.y, charged.line.z};
  pair.primary_vertex = charged.primary_vertex;
  pair.flight_chi2 = charged.flight_chi2;
  pair.covariance = charged.covariance;
  if (pair.primary_vertex == no_vertex) return pair;
  const TrackState line = kinematics::line_through(pair.position, pair.momentum);
  pair.ip = sqrt(squared_distance(line, vertices[pair.primary_vertex].position));
  return pair;
}

/// False if the two have a track or a photon in common.
BLAU_DEVICE bool join_parts(const Parts& first, const Parts& second, Parts& both) {
  both = first;
  for (uint32_t place = 0; place < second.count; ++place) {
    for (uint32_t earlier = 0; earlier < first.count; ++earlier) {
      if (first.singles[earlier] == second.singles[place]) return false;
    }
    both.singles[both.count] = second.singles[place];
    both.momenta[both.count++] = second.momenta[place];
  }
  return true;
}

/// False if the daughters overlap. Of two daughters from one list, the faster becomes the first.
BLAU_DEVICE bool make_combination(const EventView& event, std::array<Candidate, 2> daughters, bool are_from_one_list,
                                  Combination& made) {
  std::array<Parts, 2> parts{};
  std::array<DaughterFlight, 2> flights{};
  BLAU_NO_UNROLL
  for (uint32_t side = 0; side < 2; ++side) {
    parts[side] = event.parts_of(daughters[side]);
    flights[side] = flight_of(event, daughters[side], parts[side]);
  }
  const auto speed = [&](uint32_t side) { return dot(flights[side].momentum, flights[side].momentum); };
  const uint32_t first = are_from_one_list && speed(1) > speed(0) ? 1 : 0, second = 1 - first;
  if (!join_parts(parts[first], parts[second], made.parts)) return false;
  made.daughters = {daughters[first], daughters[second]};
  made.pair = fit_daughters(flights[first], flights[second], event.primary_vertices);
  return true;
}

}  // namespace blau
