#pragma once

#include "input/simulation/crossing.hpp"
#include "input/simulation/random.hpp"

namespace blau::simulated {

/// Signals of the crossing before, 25 ns earlier, that are late or large enough to be read with this one.
///
/// To follow that crossing's particles too would double the cost of an event. So a few collisions are followed once,
/// and each event takes a small part of the hits of some of them, mirrored at random.
class SpillOver {
public:
  static constexpr uint32_t collisions_needed = 40;

  /// `collisions` are those of single minimum-bias collisions, and `pileup` is their mean number in a crossing.
  SpillOver(std::vector<Crossings> collisions, double pileup) : collisions_(std::move(collisions)), pileup_(pileup) {}

  /// They belong to no particle of the event.
  void add_to(Crossings& crossings, Random& random) const;

private:
  std::vector<Crossings> collisions_;
  double pileup_;
};

}  // namespace blau::simulated
