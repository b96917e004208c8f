#pragma once

#include "device/ut/ut_geometry.hpp"
#include "host/event/event_builder.hpp"
#include "input/simulation/crossing.hpp"
#include "input/simulation/dead_parts.hpp"
#include "input/simulation/part_index.hpp"
#include "input/simulation/random.hpp"
#include "input/simulation/strip_signals.hpp"

namespace blau::simulated {

/// Turns crossings of the UT's layers into clusters of strips. The geometry must outlive it.
class UtResponse {
public:
  UtResponse(const UtGeometry& geometry, const DeadParts& dead);

  /// Adds the UT's banks, noise included, in the version that the boards are cabled for.
  std::vector<TrueHit> digitise(const std::vector<Crossing>& crossings, Random& random, EventBuilder& event) const;

private:
  struct Readout {
    uint32_t board = 0, lane = 0;
    bool connected = false;
  };

  void collect(const Crossing& crossing, uint32_t index, Random& random, std::vector<StripSignal>& signals) const;
  std::vector<TrueHit> send_clusters(std::vector<StripSignal>& signals, EventBuilder& event) const;
  std::vector<TrueHit> send_strips(std::vector<StripSignal>& signals, EventBuilder& event) const;

  const UtGeometry& geometry_;
  DeadParts dead_;
  std::array<Readout, UtGeometry::sector_count> readouts_;
  /// By x at y = 0.
  PartIndex sectors_;
};

}  // namespace blau::simulated
