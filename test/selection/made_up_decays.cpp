#include "selection/made_up_decays.hpp"

#include "configuration/configuration.hpp"
#include "device/selection/kinematics.hpp"

namespace blau::test {
namespace {

using kinematics::length;

/// Every impact parameter is measured to 20 um, and the networks are never in doubt.
Particle particle(const Body& body, const Vector3& momentum, const Vector3& start) {
  constexpr float error = 0.02;
  const float p = length(momentum), ip = length(start - dot(start, momentum) / (p * p) * momentum);
  Particle track{.state = {start.x, start.y, start.z, momentum.x / momentum.z, momentum.y / momentum.z},
                 .covariance = {error * error, 0, 1e-8},
                 .q_over_p = body.charge / p,
                 .p = p,
                 .pt = kinematics::transverse(momentum),
                 .chi2 = 6,
                 .degrees_of_freedom = 6,
                 .ip = ip,
                 .ip_chi2 = square(ip / error),
                 .is_muon = body.species == Species::muon,
                 .full_chi2_per_dof = 1,
                 .muon_probability = body.species == Species::muon ? 1.F : 0};
  if (body.species == Species::electron) track.ecal = {.e_over_p = 1, .is_electron = 1, .electron_probability = 1};
  return track;
}

Scene empty_collision() { return {.vertices = {{{0, 0, 0}, {1e-4, 0, 1e-4, 0, 0, 1e-3}}}}; }

/// The first daughter leaves along the part of `axis` that is across the flight. Her own daughters use another axis.
void add(Scene& scene, const Body& body, const Vector3& momentum, const Vector3& start, const Vector3& axis) {
  if (body.daughters.empty()) return scene.particles.push_back(particle(body, momentum, start));
  const Vector3 along = 1 / length(momentum) * momentum, across = axis - dot(axis, along) * along;
  const Body &first = body.daughters[0], &second = body.daughters[1];
  const double energy = (square(body.mass) + square(first.mass) - square(second.mass)) / (2 * body.mass);
  const auto kick = static_cast<float>(std::sqrt(square(energy) - square(first.mass)));
  const Vector3 of_first = static_cast<float>(energy / body.mass) * momentum + kick / length(across) * across;
  const Vector3 vertex = start + body.flight * along, next_axis{axis.y, axis.x, 0};
  add(scene, first, of_first, vertex, next_axis);
  add(scene, second, momentum - of_first, vertex, next_axis);
}

}  // namespace

Scene decay(const Body& body, float pt) {
  Scene scene = empty_collision();
  add(scene, body, {pt, 0, pt * std::sinh(3.F)}, {}, {0, 1, 0});
  return scene;
}

Scene track(const Body& body, float pt, float ip, float eta, float phi) {
  Scene scene = empty_collision();
  scene.particles = {particle(body, pt * Vector3{std::cos(phi), std::sin(phi), std::sinh(eta)},
                              ip * Vector3{-std::sin(phi), std::cos(phi), 0})};
  return scene;
}

Scene diphoton(float mass, float pt, float e19) {
  Scene scene = empty_collision();
  for (const float side : {-1.F, 1.F}) {
    scene.photons.push_back(photon(0.5F * Vector3{pt, side * mass, pt * std::sinh(3.F)}, e19));
  }
  return scene;
}

Scene joined(Scene scene, const Scene& other) {
  scene.particles.insert(scene.particles.end(), other.particles.begin(), other.particles.end());
  return scene;
}

Scene moved_to_gas_cell(Scene scene) {
  scene.vertices[0].position.z -= 450;
  for (Particle& each : scene.particles) each.state.z -= 450;
  return scene;
}

Scene velo_tracks(uint32_t count, float z, uint32_t crossing_type, bool are_backward) {
  const BeamState state{.state = {0, 0, z, 0.01, 0}, .is_backward = are_backward};
  return {.odin = Odin{.crossing_type = crossing_type}, .velo_tracks = {count, state}, .hits_per_track = 12};
}

std::vector<Names> fired_unscaled(std::string_view sequence, const std::vector<Scene>& scenes) {
  Menu menu = shipped_configuration(sequence).menu;
  for (Line& line : menu.lines) line.prescale = line.postscale = 1;
  std::vector<Names> fired;
  constexpr size_t scenes_at_once = 100;
  for (size_t first = 0; first < scenes.size(); first += scenes_at_once) {
    const auto some = std::span(scenes).subspan(first, std::min(scenes_at_once, scenes.size() - first));
    for (const Outcome& outcome : run_scenes(menu, {some.begin(), some.end()}, {.makes_pairs = true})) {
      fired.push_back(outcome.lines);
    }
  }
  return fired;
}

}  // namespace blau::test
