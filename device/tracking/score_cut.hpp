#pragma once

#include "device/event/units.hpp"
#include "device/tracking/forward_model.hpp"
#include "stream/algorithm.hpp"

namespace blau {

/// The score that a long track needs. Doubtful tracks of high pT are few, and heavy-flavour decays have many of the
/// real ones, so they are kept at worse odds. A line that needs purity cuts on their ghost probability.
struct ScoreCut {
  Parameter<float> min_score{
      "min_score", 0.25F, "", "the lowest logarithm of the odds that a track is real, if it is soft", -50, 50};
  Parameter<float> hard_allowance{"hard_allowance",
                                  1.75F,
                                  "",
                                  "how much lower it may be at a pT of 1 GeV or more, and in proportion to pT^2 below",
                                  0,
                                  50};

  BLAU_DEVICE bool passes(float score, const ForwardLine& line, float q_over_p) const {
    constexpr float hard_pt = 1 * GeV;
    const float squared_slope = fma(line.tx, line.tx, square(line.ty));
    const float hardness = squared_slope * fast_reciprocal(max(1e-20F, square(hard_pt * q_over_p)));
    return fma(min(hardness, 1.F), *hard_allowance, score) >= min_score;
  }
};

}  // namespace blau
