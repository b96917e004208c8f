#pragma once

// Scenes of one decay, perfectly measured. The primary vertex is at the origin. Lengths are in mm and momenta in MeV.

#include "selection/scenes.hpp"

namespace blau::test {

enum class Species { hadron, muon, electron };

/// A track, or a particle that flies some way and decays to two others.
struct Body {
  double mass = 0;
  float charge = 0;
  Species species = Species::hadron;
  float flight = 0;
  std::vector<Body> daughters;
};

inline Body pion(float charge) { return {139.570, charge}; }
inline Body kaon(float charge) { return {493.677, charge}; }
inline Body proton(float charge) { return {938.272, charge}; }
inline Body muon(float charge) { return {105.658, charge, Species::muon}; }
inline Body electron(float charge) { return {0.511, charge, Species::electron}; }

inline Body parent(double mass, float flight, Body first, Body second) {
  return {mass, 0, Species::hadron, flight, {std::move(first), std::move(second)}};
}

/// It flies in the plane y = 0, at eta = 3. In each parent's own frame the daughters leave across its line of flight.
Scene decay(const Body& body, float pt);

Scene track(const Body& body, float pt, float ip, float eta = 3, float phi = 0);

/// With the kinematics of `decay`.
Scene diphoton(float mass, float pt, float e19 = 0.9F);

/// The tracks of both.
Scene joined(Scene scene, const Scene& other);

Scene moved_to_gas_cell(Scene scene);

/// A crossing of which only VELO tracks are seen, all from one point of the beam line.
Scene velo_tracks(uint32_t count, float z, uint32_t crossing_type = both_beams, bool are_backward = false);

/// The names of the lines that each scene fires, if no line of the sequence's menu is scaled.
std::vector<Names> fired_unscaled(std::string_view sequence, const std::vector<Scene>& scenes);

}  // namespace blau::test
