#pragma once

#include <functional>

#include "input/simulation/collision.hpp"
#include "input/simulation/formats.hpp"
#include "input/simulation/material.hpp"
#include "input/simulation/muon_response.hpp"
#include "input/simulation/scifi_response.hpp"
#include "input/simulation/spill_over.hpp"
#include "input/simulation/ut_response.hpp"

namespace blau::simulated {

/// All that happens between the collisions and the raw banks. The geometry must outlive it.
class Detector {
public:
  /// For the spill-over: the crossing before each event has `pileup` collisions on average, like those of `collide`.
  Detector(const Geometry& geometry, const BankVersions& versions, const DeadParts& dead, double pileup,
           const std::function<Collision(Random&)>& collide);

  /// Adds the banks of every detector, and the truth. Any number of threads may call it at once.
  void record(std::vector<Particle> particles, const std::vector<Vector>& collision_points, Random& random,
              EventBuilder& event) const;

private:
  const Geometry& geometry_;
  BankVersions versions_;
  DeadParts dead_;
  std::vector<Plane> planes_;
  UtResponse ut_;
  SciFiResponse scifi_;
  MuonResponse muon_;
  SpillOver spill_over_;
};

}  // namespace blau::simulated
