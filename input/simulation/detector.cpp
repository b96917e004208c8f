#include "input/simulation/detector.hpp"

#include "host/event/truth_banks.hpp"
#include "input/simulation/ecal_banks.hpp"
#include "input/simulation/ecal_response.hpp"
#include "input/simulation/particle_transport.hpp"
#include "input/simulation/true_particles.hpp"
#include "input/simulation/velo_response.hpp"

namespace blau::simulated {
namespace {

std::vector<Crossings> follow_collisions(const Geometry& geometry, const std::vector<Plane>& planes,
                                         const std::function<Collision(Random&)>& collide) {
  std::vector<Crossings> all;
  for (uint32_t number = 0; number < SpillOver::collisions_needed; ++number) {
    Random random(0, number);
    Collision particles = collide(random);
    all.push_back(transport_particles(geometry, planes, particles, random));
  }
  return all;
}

}  // namespace

Detector::Detector(const Geometry& geometry, const BankVersions& versions, const DeadParts& dead, double pileup,
                   const std::function<Collision(Random&)>& collide)
    : geometry_(geometry),
      versions_(versions),
      dead_(dead),
      planes_(make_planes(geometry)),
      ut_(geometry.ut, dead),
      scifi_(geometry.scifi, versions.scifi, dead),
      muon_(geometry.muon, dead),
      spill_over_(pileup > 0 ? follow_collisions(geometry, planes_, collide) : std::vector<Crossings>{}, pileup) {}

void Detector::record(std::vector<Particle> particles, const std::vector<Vector>& collision_points, Random& random,
                      EventBuilder& event) const {
  Crossings crossings = transport_particles(geometry_, planes_, particles, random);
  spill_over_.add_to(crossings, random);
  TrueHits hits{digitise_velo(geometry_.velo, versions_, dead_, crossings.velo, random, event),
                ut_.digitise(crossings.ut, random, event), scifi_.digitise(std::move(crossings.scifi), random, event)};
  muon_.digitise(crossings.muon, crossings.ecal, random, event);
  // Last, so that the other detectors' banks are the same without it.
  if (const EcalGeometry& ecal = geometry_.ecal; ecal.exists()) {
    add_ecal_banks(event, ecal, digitise_ecal(ecal, shower_in_ecal(ecal, crossings.ecal, random), random),
                   versions_.ecal);
  }
  add_truth_banks(event, make_truth(particles, collision_points, std::move(hits)));
}

}  // namespace blau::simulated
