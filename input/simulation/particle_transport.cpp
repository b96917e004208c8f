#include "input/simulation/particle_transport.hpp"

#include <algorithm>

#include "device/event/units.hpp"
#include "input/simulation/interactions.hpp"
#include "input/simulation/species.hpp"
#include "input/simulation/velo_response.hpp"

namespace blau::simulated {
namespace {

/// These end the flight of a particle that spirals. One that crosses the whole detector takes about 100 steps.
constexpr int most_steps = 300, most_turns = 2;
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
  // Between the trackers, a particle that circles tightly is trapped.
  constexpr double trapped_momentum = 70 * MeV;  // per tesla
  const bool between_trackers = at.z > 2700 * mm && at.z < 7500 * mm;
  if (between_trackers && square(flight.momentum / trapped_momentum) < dot(flight.field, flight.field)) return true;
  const bool in_magnet = at.z > 3000 * mm && at.z < 7500 * mm;
  return abs(at.y) > (in_magnet ? 100 * mm + 0.25 * at.z : 0.5 * at.z) || abs(at.x) > 0.55 * at.z;
}

/// Along a straight line.
double distance_to(const Plane& plane, const Flight& flight) {
  return (plane.z - flight.position.z) / flight.direction.z;
}

/// Whether the particle is sure to pass inside or outside the plane's ring, so that it need not stop there.
bool will_miss(const Flight& flight, const Plane& plane) {
  const double distance = distance_to(plane, flight);
  const Vector point = flight.position + distance * flight.direction;
  double margin = 0.5 * mm;
  if (flight.charge != 0) {
    if (distance > 600 * mm) return false;
    // Over that distance the field, in tesla, does not grow beyond this.
    const double strongest = 3 * abs(flight.field.y) + 0.02;
    margin += curvature_per_tesla * strongest / flight.momentum * square(distance);
  }
  const double radius_squared = square(point.x) + square(point.y);
  return radius_squared > square(plane.outer_radius + margin) ||
         (plane.inner_radius > margin && radius_squared < square(plane.inner_radius - margin));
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
    bool forward = flight.direction.z > 0;
    ptrdiff_t next = next_plane(flight);

    for (int steps = 0, turns = 0; steps < most_steps && !has_left(flight); ++steps) {
      if (to_decay <= 0) return decay_in_flight(flight, particles_, random_);
      if (forward != (flight.direction.z > 0)) {
        if (++turns > most_turns) return;
        forward = !forward;
        next = next_plane(flight);
      }
      const double longest = min(longest_step(flight, geometry_.field), to_decay);
      const auto is_plane = [&] { return next >= 0 && next < std::ssize(planes_); };
      while (is_plane() && will_miss(flight, planes_[next])) next += forward ? 1 : -1;
      if (!is_plane()) return;
      const Plane& plane = planes_[next];

      // A curved path may overshoot the plane, and then takes a short step back.
      double step = clamp(distance_to(plane, flight), -longest, longest);
      if (!move(flight, step)) return;
      to_decay -= step;

      const double rest = distance_to(plane, flight);
      if (!(abs(rest) < arrival_distance)) continue;
      flight.position = flight.position + rest * flight.direction;
      flight.position.z = plane.z;
      next += forward ? 1 : -1;
      if (!cross_plane(flight, plane)) return;
    }
  }

  /// The first that lies ahead, which is one past the end of the list if there is none.
  ptrdiff_t next_plane(const Flight& flight) const {
    const double z = flight.position.z;
    const bool forward = flight.direction.z > 0;
    const auto is_before = [&](const Plane& plane) { return forward ? plane.z <= z : plane.z < z; };
    return std::partition_point(planes_.begin(), planes_.end(), is_before) - planes_.begin() - (forward ? 0 : 1);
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

    // Step back to just beyond the wall. Interpolation is rough, and must not put the particle before it.
    const double before = transverse(start) - radius_at(start);
    const double after = transverse(flight.position) - radius_at(flight.position);
    for (const double share : {0.98, 0.8, 0.4}) {
      const double back = share * step * after / (after - before);
      Flight at_wall = flight;
      advance(at_wall, geometry_.field, -back);
      if (is_inside(at_wall.position) == is_inside(start)) continue;
      flight = at_wall;
      step -= back;
      break;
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
        return cross_module(flight, plane);
      case Plane::Kind::pipe_joint:
        return true;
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
    constexpr double fold_radius = 7 * mm, near_foil = 1.7;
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
        (transverse(flight.position) < fold_radius ? near_foil : 1) / max(abs(flight.direction.z), 0.5);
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
    if (!random_.chance(hadron.momentum / (hadron.momentum + 400 * GeV))) return;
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
