#pragma once

#include <string_view>
#include <vector>

#include "input/simulation/collision.hpp"
#include "input/simulation/random.hpp"

namespace blau::simulated {

/// A particle of a signal decay, and what it is made to decay to.
struct ForcedDecay {
  int32_t pdg_code = 0;
  std::vector<ForcedDecay> daughters;
};

struct Sample {
  std::string_view name;
  std::string_view description;
  /// It has no daughters if the sample has no signal.
  ForcedDecay signal;
  /// Of the decaying particle, in MeV.
  double mean_pt = 0;
};

const std::vector<Sample>& samples();

/// One proton-proton collision of any kind. An elastic one has no particles.
Collision generate_minimum_bias(Random& random);

/// A collision with the sample's decay, or that of its antiparticle, with all final particles heading for the detector.
Collision generate_signal(const Sample& sample, Random& random);

}  // namespace blau::simulated
