#include "input/simulation/random.hpp"

namespace blau::simulated {

// A sunflower: the radii are evenly spaced quantiles, and each point is turned from the last by the golden angle.
const Random::NormalPairs Random::normal_pairs = [] {
  NormalPairs pairs;
  for (uint32_t index = 0; index < pairs.size(); ++index) {
    const float radius = sqrt(-2 * log((static_cast<float>(index) + 0.5F) / static_cast<float>(pairs.size())));
    const SineAndCosine angle = sin_cos(static_cast<float>(index * 0x9E3779B9U) * 0x1p-32F * 2 * pi);
    pairs[index] = {radius * angle.cosine, radius * angle.sine};
  }
  return pairs;
}();

}  // namespace blau::simulated
