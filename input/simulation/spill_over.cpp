#include "input/simulation/spill_over.hpp"

namespace blau::simulated {
namespace {

/// The share of a crossing's hits that are seen again in the next: the tails of the UT's pulses, and the SciFi's late
/// light. The UT's is an assumption. The SciFi's lies between two of LHCb's samples, of which one has no spill-over.
constexpr double seen_in_ut = 0.01, seen_in_scifi = 0.22;

/// The detector and the field are symmetric in y, and in x for the opposite charge.
void add_some(const std::vector<Crossing>& earlier, double share, const Vector& mirror, Random& random,
              std::vector<Crossing>& crossings) {
  const auto mirrored = [&](const Vector& vector) {
    return Vector{mirror.x * vector.x, mirror.y * vector.y, vector.z};
  };
  const auto size = static_cast<double>(earlier.size());
  double place = random.exponential() / share;
  while (place < size) {
    const Crossing& crossing = earlier[static_cast<size_t>(place)];
    crossings.push_back({no_particle, crossing.plane, mirrored(crossing.position), mirrored(crossing.direction)});
    place += random.exponential() / share;
  }
}

}  // namespace

void SpillOver::add_to(Crossings& crossings, Random& random) const {
  for (uint32_t left = random.poisson(pileup_); left > 0; --left) {
    const Crossings& earlier = collisions_[random.below(collisions_.size())];
    const Vector mirror{1. * random.sign(), 1. * random.sign(), 1};
    add_some(earlier.ut, seen_in_ut, mirror, random, crossings.ut);
    add_some(earlier.scifi, seen_in_scifi, mirror, random, crossings.scifi);
  }
}

}  // namespace blau::simulated
