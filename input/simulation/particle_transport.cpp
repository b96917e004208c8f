#include "input/simulation/particle_transport.hpp"

#include <algorithm>

#include "device/event/units.hpp"
#include "input/simulation/interactions.hpp"
#include "input/simulation/species.hpp"
#include "input/simulation/velo_response.hpp"

namespace blau::simulated {
namespace {

/// Ends the flight of a particle that spirals. One that crosses the whole detector takes about 130 steps.
constexpr int most_steps = 300;
/// A particle this near to a plane has arrived.
constexpr double arrival_distance = 0.05 * mm;
/// No sensor is further from the beam, even with the VELO open.
constexpr double velo_radius = 80 * mm;
constexpr double velo_end = 790 * mm;
constexpr double loss_in_calorimeters = 1.9 * GeV, loss_in_iron = 1 * GeV;

/// Whether a particle has hit the magnet, or can no longer come to any detector.
bool has_left(const Flight& flight) {
  const Vector& at = flight.position;
  if (at.z < velo_end) {
    const bool heads_for_ut = flight.direction.z > 0.85;
    return !heads_for_ut && square(at.x) + square(at.y) > square(velo_radius);
  }
  const bool in_magnet = at.z > 3000 * mm && at.z < 7500 * mm;
  return abs(at.y) > (in_magnet ? 100 * mm + 0.25 * at.z : 0.5 * at.z) || abs(at.x) > 0.55 * at.z;
}

class Transport {
public:
  Transport(const Geometry& geometry, const std::vector<Plane>& planes, std::vector<Particle>& particles,
            Random& random)
      : geometry_(geometry), planes_(planes), particles_(particles), random_(random) {}

  Crossings run() {
    for (uint32_t index = 0; index < particles_.size(); ++index) {
      if (particles_[index].decayed || abs(particles_[index].pdg_code) == pdg::neutrino) continue;
      follow(index);
    }
    return std::move(crossings_);
  }

private:
  void follow(uint32_t index) {
    const Particle start = particles_[index];
    const double momentum = length(start.momentum);
    Flight flight{index,    start.pdg_code, charge(start.pdg_code), start.mass,
                  momentum, start.origin,   unit(start.momentum)};
    const Species& kind = species(start.pdg_code);
    double to_decay = kind.modes.empty() ? infinity : kind.decay_length * random_.exponential() * momentum / start.mass;
    // The particle is always between planes_[ahead - 1] and planes_[ahead].
    size_t ahead = std::partition_point(planes_.begin(), planes_.end(),
                                        [&](const Plane& plane) { return plane.z <= start.origin.z; }) -
                   planes_.begin();

    for (int steps = 0; steps < most_steps && !has_left(flight); ++steps) {
      if (to_decay <= 0) return decay_in_flight(flight, particles_, random_);
      const bool forward = flight.direction.z > 0;
      if (flight.direction.z == 0 || ahead == (forward ? planes_.size() : 0)) return;
      const Plane& plane = planes_[forward ? ahead : ahead - 1];
      const auto to_plane = [&] { return (plane.z - flight.position.z) / flight.direction.z; };

      // A curved path may overshoot the plane, and then takes a short step back.
      const double longest = min(longest_step(flight, geometry_.field), to_decay);
      double step = clamp(to_plane(), -longest, longest);
      if (!move(flight, step)) return;
      to_decay -= step;

      if (!(abs(to_plane()) < arrival_distance)) continue;
      flight.position = flight.position + to_plane() * flight.direction;
      ahead = forward ? ahead + 1 : ahead - 1;
      if (!cross_plane(flight, plane)) return;
    }
  }

  /// Takes the step, or shortens it to end in the wall of the beam pipe. False if the flight ends there.
  bool move(Flight& flight, double& step) {
    const PipeSection& pipe = pipe_at(flight.position.z + step / 2 * flight.direction.z);
    const auto radius_at = [&](const Vector& point) { return pipe.radius_at_origin + pipe.slope * point.z; };
    const auto is_inside = [&](const Vector& point) {
      return square(point.x) + square(point.y) < square(radius_at(point));
    };
    const Vector start = flight.position;
    advance(flight, geometry_.field, step);
    if (is_inside(start) == is_inside(flight.position)) return true;

    // Step back to just beyond the wall, unless the path curves so that this would be before it.
    const double before = transverse(start) - radius_at(start);
    const double after = transverse(flight.position) - radius_at(flight.position);
    const double back = 0.9 * step * after / (after - before);
    Flight at_wall = flight;
    advance(at_wall, geometry_.field, -back);
    if (is_inside(at_wall.position) == is_inside(flight.position)) {
      flight = at_wall;
      step -= back;
    }
    const Vector& at = flight.position;
    const double incidence = abs(dot(flight.direction, unit({at.x, at.y, -pipe.slope * transverse(at)})));
    return pass_through(flight, min(pipe.longest_path, 1 / incidence) * pipe.wall, particles_, random_);
  }

  /// False if the flight ends.
  bool cross_plane(Flight& flight, const Plane& plane) {
    const double radius_squared = square(flight.position.x) + square(flight.position.y);
    if (radius_squared < square(plane.inner_radius) || radius_squared >= square(plane.outer_radius)) return true;
    switch (plane.kind) {
      case Plane::Kind::velo:
        return radius_squared > square(velo_radius) || cross_module(flight, plane);
      case Plane::Kind::calorimeter:
        if (is_hadron(flight.pdg_code)) punch_through(flight);
        return abs(flight.pdg_code) == pdg::muon && cross_absorber(flight, plane, loss_in_calorimeters);
      case Plane::Kind::iron:
        return cross_absorber(flight, plane, loss_in_iron);
      case Plane::Kind::muon:
        record(crossings_.muon, flight, plane.index, flight.position);
        return true;
      case Plane::Kind::ut:
        record(crossings_.ut, flight, plane.index, flight.position);
        break;
      case Plane::Kind::scifi:
        record(crossings_.scifi, flight, plane.index, flight.position);
        break;
      case Plane::Kind::passive:
        break;
    }
    return pass_through(flight, (1 / max(abs(flight.direction.z), 0.2)) * plane.material, particles_, random_);
  }

  bool cross_module(Flight& flight, const Plane& module) {
    // The foil is folded around the sensors' inner edges, where a particle meets more of it.
    constexpr double foil_radius = 7 * mm, near_foil = 1.7;
    int sensors_met = 0;
    for (uint32_t k = 0; k < VeloGeometry::sensors_per_module; ++k) {
      const uint32_t sensor = module.index * VeloGeometry::sensors_per_module + k;
      const std::optional<Vector> point = meet_sensor(geometry_.velo, sensor, flight.position, flight.direction);
      if (!point) continue;
      record(crossings_.velo, flight, sensor, *point);
      ++sensors_met;
    }
    if (sensors_met == 0) return true;
    const double amount =
        (transverse(flight.position) < foil_radius ? near_foil : 1) / max(abs(flight.direction.z), 0.5);
    return pass_through(flight, amount * module.material, particles_, random_);
  }

  /// Half of the energy is lost before the scattering, and half after it.
  bool cross_absorber(Flight& muon, const Plane& absorber, double loss) {
    const double half = loss / 2 * (0.9 + 0.1 * random_.exponential());
    if (!lose_energy(muon, half)) return false;
    scatter(muon, absorber.material.radiation_lengths, random_);
    return lose_energy(muon, half);
  }

  /// The tail of a hadron's shower may reach the muon stations, near the line of its flight.
  void punch_through(const Flight& hadron) {
    constexpr double spread = 100 * mm, next_station = 0.35;
    if (!random_.chance(hadron.momentum / (hadron.momentum + 250 * GeV))) return;
    uint32_t station = 0;
    do {
      Crossing crossing{hadron.particle, station, hadron.position, hadron.direction};
      const Random::Pair offset = random_.two_normals();
      crossing.position =
          crossing.at(geometry_.muon.station_z[station]) + spread * Vector{offset.first, offset.second, 0};
      crossings_.muon.push_back(crossing);
    } while (++station < MuonGeometry::station_count && random_.chance(next_station));
  }

  static void record(std::vector<Crossing>& crossings, const Flight& flight, uint32_t plane, const Vector& position) {
    if (flight.charge != 0) crossings.push_back({flight.particle, plane, position, flight.direction});
  }

  const Geometry& geometry_;
  const std::vector<Plane>& planes_;
  std::vector<Particle>& particles_;
  Random& random_;
  Crossings crossings_;
};

}  // namespace

Crossings transport_particles(const Geometry& geometry, const std::vector<Plane>& planes,
                              std::vector<Particle>& particles, Random& random) {
  return Transport(geometry, planes, particles, random).run();
}

}  // namespace blau::simulated
