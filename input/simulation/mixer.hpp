#pragma once

#include <optional>

#include "device/event/beam_line.hpp"
#include "device/event/odin.hpp"
#include "device/event/units.hpp"
#include "input/simulation/collision_file.hpp"
#include "input/simulation/random.hpp"
#include "input/simulation/simulation.hpp"
#include "input/simulation/simulation_bank.hpp"

namespace blau::simulated {

/// Standard deviations of the luminous region.
inline constexpr double luminous_width = 30 * um, luminous_length = 60 * mm;

/// The collisions of one crossing, in the detector's frame.
struct PiledUp {
  std::vector<Particle> particles;
  std::vector<Vector> points;
  CrossingType crossing_type = both_beams;
  CollisionIds ids;
};

/// Makes crossings of stored collisions, each of them turned about the beam and put where such collisions happen.
/// No collision is used again until all others have been, or nearly so.
class Mixer {
public:
  /// Throws Error for an unknown sample, an impossible pile-up or a damaged file.
  Mixer(const SimulationSettings& settings, const BeamLine& beam_line);

  /// A `given` collision comes on top of the sample's.
  PiledUp mix(uint64_t event_number, const std::optional<Collision>& given, Random& random) const;

  /// The mean number of minimum-bias collisions in a crossing.
  double pileup() const { return pileup_; }
  /// One at the origin, outside the order of the crossings. The pile-up must not be 0.
  Collision any_minimum_bias(Random& random) const;

private:
  struct Draw {
    Collision collision;
    uint64_t id;
  };

  Draw draw(const CollisionSet& set, uint64_t position, Random& random) const;
  uint32_t pileup_count(uint64_t event_number) const;
  uint64_t pileup_position(uint64_t event_number) const;
  void add_sample(PiledUp& crossing, uint64_t event_number, Random& random) const;
  Vector choose_point(Beams beams, CrossingType crossing_type, Random& random) const;

  uint64_t seed_;
  BeamLine beam_line_;
  Beams beams_ = Beams::none;
  double pileup_ = 0;
  /// The sample's own collisions and their rests, if it has any.
  CollisionSet own_, rests_;
  CollisionSet minimum_bias_;
};

}  // namespace blau::simulated
