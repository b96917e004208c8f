#pragma once

#include "ring_fit.hpp"

namespace blau {

struct FitSingleRing : Algorithm {
  static constexpr const char* name = "fit_single_ring";
  static constexpr const char* purpose = "Fits one ring to the hits, less the outliers in time and space";
  static constexpr uint32_t threads = 32;

  Input<RichHits> rich_hits;
  Output<RichRings> rich_rings;
  RingCleaning cleaning;

  BLAU_DEVICE void run(auto& group) const {
    const auto hits = rich_hits.of(group);
    write_ring(group, rich_rings, cleaning.fit_without_outliers(group, hits, cleaning.hits_in_time(group, hits)));
  }
};

}  // namespace blau
