#pragma once

#include "make_ecal_hits.hpp"
#include "pulse_table.hpp"

namespace blau::cms {

/// A row for each pulse. The upgrade has no fits.
struct Reconstruction {
  std::vector<Hit> hits;
  std::vector<Multifit> fits;

  bool operator==(const Reconstruction&) const = default;
};

/// The benchmark's yardstick: the kernels' functions in a loop on one core, with no engine. It reuses the result's
/// memory.
void reconstruct_plainly(const PulseTable& table, const EcalConstants& constants, uint32_t max_rounds,
                         Reconstruction& result);

}  // namespace blau::cms
