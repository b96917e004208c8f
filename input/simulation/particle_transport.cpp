// All the particles that go one way are moved together, from plane to plane. That keeps one slice of the field and one
// layer of the detector in the cache, and is several times faster than following each particle to its end.

#include "input/simulation/particle_transport.hpp"

#include <algorithm>
#include <utility>

#include "device/event/units.hpp"
#include "input/simulation/interactions.hpp"
#include "input/simulation/species.hpp"
#include "input/simulation/velo_response.hpp"

namespace blau::simulated {
namespace {

/// Downstream and upstream in turn. What is still going after these is a soft spiral.
constexpr int most_sweeps = 4;
/// No sensor is further from the beam, even with the VELO open.
constexpr double velo_radius = 80 * mm;
constexpr double velo_end = 790 * mm;
constexpr double loss_in_calorimeters = 1.9 * GeV, loss_in_iron = 1 * GeV;

bool has_left_velo(const Vector& at, const Vector& direction) {
  const bool heads_for_ut = direction.z > 0.9;
  return !heads_for_ut && at.z < velo_end && square(at.x) + square(at.y) > square(velo_radius);
}

/// Whether a particle has hit the magnet, or can no longer come to any detector.
bool has_left(const Flight& flight) {
  const Vector& at = flight.position;
  if (at.z < velo_end) return has_left_velo(at, flight.direction);
  // Between the trackers, a particle that circles tightly is trapped.
  constexpr double trapped_momentum = 70 * MeV;  // per tesla
  const bool between_trackers = at.z > 2700 * mm && at.z < 7500 * mm;
  if (between_trackers && flight.momentum < trapped_momentum * abs(flight.field.y)) return true;
  const bool in_magnet = at.z > 3000 * mm && at.z < 7500 * mm;
  return abs(at.y) > (in_magnet ? 100 * mm + 0.25 * at.z : 0.5 * at.z) || abs(at.x) > 0.55 * at.z;
}

/// Whether it goes down the beam pipe, either way, even after the magnet's kick.
bool stays_in_pipe(const Flight& flight) {
  constexpr double safe_angle = 0.004, magnet_kick = 1.3 * GeV;
  const double kick = flight.charge != 0 && flight.direction.z > 0 ? magnet_kick / flight.momentum : 0;
  return flight.to_decay > 12000 * mm && transverse(flight.position) < 0.5 * mm &&
         transverse(flight.direction) + kick < safe_angle;
}

/// Whether the particle need not stop at the plane: it is sure to pass beside it, and nothing happens on the way.
bool will_miss(const Flight& flight, const Plane& plane, const PipeSection& pipe) {
  const bool is_only_for_field = plane.kind == Plane::Kind::waypoint && !plane.is_small();
  if (!plane.is_small() && !(is_only_for_field && flight.charge == 0)) return false;
  const double distance = (plane.z - flight.position.z) / flight.direction.z;
  const Vector point = flight.position + distance * flight.direction;
  // Over that distance the field, in tesla, does not grow beyond this.
  const double strongest = 2 * abs(flight.field.y) + 0.03;
  const double sagitta =
      flight.charge == 0 ? 0 : curvature_per_tesla / 2 * strongest / flight.momentum * square(distance);
  if (!is_only_for_field && plane.covers(point, sagitta)) return false;
  return distance < flight.to_decay && sagitta < 10 * mm && !has_left_velo(point, flight.direction) &&
         pipe.contains(flight.position) == pipe.contains(point);
}

class Transport {
public:
  Transport(const Geometry& geometry, const std::vector<Plane>& planes, std::vector<Particle>& particles,
            Random& random)
      : geometry_(geometry), planes_(planes), particles_(particles), random_(random) {}

  Crossings run() {
    // Secondaries outnumber the generator's particles several times.
    particles_.reserve(5 * particles_.size());
    for (auto* list : {&crossings_.velo, &crossings_.ut, &crossings_.scifi}) list->reserve(particles_.capacity());
    while (launched_ < particles_.size()) {
      if (const std::optional<Flight> flight = launch(launched_++)) wait(*flight);
    }
    for (int count = 0; count < most_sweeps; ++count) sweep(count % 2 == 0 ? 1 : -1);
    return std::move(crossings_);
  }

private:
  /// For the next sweep that goes its way.
  void wait(const Flight& flight) { waiting_[flight.direction.z > 0 ? 0 : 1].push_back(flight); }

  /// Like particles are kept together, so that the processor can predict what happens to them.
  void join_sweep(const Flight& flight) {
    flying_[(flight.charge == 0 ? 0 : 2) + (is_hadron(flight.pdg_code) ? 0 : 1)].push_back(flight);
  }

  std::optional<Flight> launch(uint32_t index) {
    const Particle& start = particles_[index];
    if (start.decayed || abs(start.pdg_code) == pdg::neutrino || start.momentum.z == 0) return std::nullopt;
    const double momentum = length(start.momentum);
    const Species& kind = species(start.pdg_code);
    Flight flight{index,
                  start.pdg_code,
                  start.pdg_code > 0 ? kind.charge : -kind.charge,
                  start.mass,
                  momentum,
                  start.origin,
                  (1 / momentum) * start.momentum};
    if (!kind.modes.empty()) flight.to_decay = kind.decay_length * random_.exponential() * momentum / start.mass;
    if (stays_in_pipe(flight)) return std::nullopt;
    return flight;
  }

  /// `heading` is 1 to go downstream, and -1 to go upstream.
  void sweep(double heading) {
    std::vector<Flight> queue = std::exchange(waiting_[heading > 0 ? 0 : 1], {});
    std::ranges::stable_sort(queue, {}, [&](const Flight& flight) { return heading * flight.position.z; });
    auto next = queue.begin();
    for (size_t count = 0; count < planes_.size(); ++count) {
      const Plane& plane = planes_[heading > 0 ? count : planes_.size() - 1 - count];
      while (next != queue.end() && heading * (plane.z - next->position.z) > 0) join_sweep(*next++);
      pass_plane(plane, heading);
    }
    flying_ = {};
  }

  /// Takes the sweep's particles to the plane and through it, and then those that are born on the way.
  void pass_plane(const Plane& plane, double heading) {
    const PipeSection& pipe = pipe_at(plane.z - heading * um);
    for (std::vector<Flight>& flights : flying_) pass_plane(flights, plane, pipe);
    while (launched_ < particles_.size()) {
      std::optional<Flight> flight = launch(launched_++);
      if (!flight) continue;
      if (flight->direction.z * heading < 0) {
        wait(*flight);
        continue;
      }
      if (flight->position.z != plane.z) {
        const Flight start = *flight;
        fly_to(*flight, geometry_.field, plane.z);
        if (!end_step(start, *flight, plane, pipe)) continue;
      }
      join_sweep(*flight);
    }
  }

  /// For a list of like particles. It is taken from the back, so that the last can replace one that leaves.
  void pass_plane(std::vector<Flight>& flights, const Plane& plane, const PipeSection& pipe) {
    std::array<Flight*, flights_at_once> moving;
    std::array<Flight, flights_at_once> starts;
    for (size_t left = flights.size(); left > 0;) {
      size_t count = 0;
      while (left > 0 && count < flights_at_once) {
        moving[count] = &flights[--left];
        count += will_miss(flights[left], plane, pipe) ? 0 : 1;
      }
      for (size_t k = 0; k < count; ++k) starts[k] = *moving[k];
      if (flights.front().charge != 0) {
        fly_in_field(std::span(moving).first(count), geometry_.field, plane.z);
      } else {
        for (size_t k = 0; k < count; ++k) fly_straight(*moving[k], plane.z);
      }
      for (size_t k = 0; k < count; ++k) {
        if (end_step(starts[k], *moving[k], plane, pipe)) continue;
        *moving[k] = flights.back();
        flights.pop_back();
      }
    }
  }

  /// For a particle that has just flown from `start` towards the plane. False if it leaves this sweep.
  bool end_step(const Flight& start, Flight& flight, const Plane& plane, const PipeSection& pipe) {
    const bool met_pipe = pipe.contains(start.position) != pipe.contains(flight.position);
    if (met_pipe && !cross_pipe(start, flight, plane.z, pipe)) return false;
    if (flight.arrival == Arrival::trapped || has_left(flight)) return false;
    if (flight.arrival == Arrival::decayed) decay_in_flight(flight, particles_, random_);
    if (flight.arrival == Arrival::turned_back) wait(flight);
    return flight.arrival == Arrival::arrived && cross_plane(flight, plane);
  }

  /// Takes the step again, by way of the wall. False if the flight ends there.
  bool cross_pipe(Flight start, Flight& flight, double z, const PipeSection& pipe) {
    const double before = pipe.distance_to(start.position), after = pipe.distance_to(flight.position);
    const double wall_z = start.position.z + before / (before - after) * (flight.position.z - start.position.z);
    if (fly_to(start, geometry_.field, wall_z) != Arrival::arrived) return true;
    flight = start;
    if (!pass_through(flight, pipe.material_met(flight.position, flight.direction), particles_, random_)) return false;
    const bool goes_on = flight.direction.z * start.direction.z > 0;
    flight.arrival = goes_on ? fly_to(flight, geometry_.field, z) : Arrival::turned_back;
    return true;
  }

  /// False if the particle leaves this sweep.
  bool cross_plane(Flight& flight, const Plane& plane) {
    if (plane.kind == Plane::Kind::waypoint || !plane.covers(flight.position, 0)) return true;
    const double heading = flight.direction.z;
    if (!interact(flight, plane)) return false;
    if (flight.direction.z * heading > 0) return true;
    wait(flight);
    return false;
  }

  /// False if the flight ends.
  bool interact(Flight& flight, const Plane& plane) {
    switch (plane.kind) {
      case Plane::Kind::velo:
        return cross_module(flight, plane);
      case Plane::Kind::ecal:
        crossings_.ecal.push_back({flight.pdg_code, flight.mass, flight.momentum, flight.position, flight.direction});
        if (is_hadron(flight.pdg_code)) punch_through(flight);
        return abs(flight.pdg_code) == pdg::muon;
      case Plane::Kind::hcal:
        return cross_absorber(flight, plane, loss_in_calorimeters);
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
      case Plane::Kind::waypoint:
        break;
    }
    return pass_through(flight, (1 / max(abs(flight.direction.z), 0.2)) * plane.material, particles_, random_);
  }

  bool cross_module(Flight& flight, const Plane& module) {
    // The foil is folded around the sensors' inner edges, where a particle meets more of it.
    constexpr double fold_radius = 7 * mm, near_foil = 1.7;
    const SensorsMet met = meet_sensors(geometry_.velo, module.index, flight.position, flight.direction);
    if (met.mask == 0) return true;
    for (uint32_t left = met.mask; left != 0; left &= left - 1) {
      const uint32_t k = lowest_bit(left);
      record(crossings_.velo, flight, module.index * VeloGeometry::sensors_per_module + k,
             flight.position + met.distances[k] * flight.direction);
    }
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
  /// Those of this sweep, and those that wait to go downstream and upstream.
  std::array<std::vector<Flight>, 4> flying_;
  std::array<std::vector<Flight>, 2> waiting_;
  /// The particles before this one have been given a flight, if they need one.
  uint32_t launched_ = 0;
};

}  // namespace

Crossings transport_particles(const Geometry& geometry, const std::vector<Plane>& planes,
                              std::vector<Particle>& particles, Random& random) {
  return Transport(geometry, planes, particles, random).run();
}

}  // namespace blau::simulated
