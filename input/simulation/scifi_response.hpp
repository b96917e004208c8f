#pragma once

#include "device/scifi/scifi_geometry.hpp"
#include "host/event/event_builder.hpp"
#include "input/simulation/crossing.hpp"
#include "input/simulation/dead_parts.hpp"
#include "input/simulation/part_index.hpp"
#include "input/simulation/random.hpp"
#include "input/simulation/strip_signals.hpp"

namespace blau::simulated {

/// Turns crossings of the SciFi's layers into clusters of cells. The geometry must outlive it.
class SciFiResponse {
public:
  SciFiResponse(const SciFiGeometry& geometry, uint8_t bank_version, const DeadParts& dead);

  /// Adds the SciFi's banks, noise included.
  std::vector<TrueHit> digitise(std::vector<Crossing> crossings, Random& random, EventBuilder& event) const;

private:
  void collect(const Crossing& crossing, Random& random, std::vector<StripSignal>& signals) const;

  const SciFiGeometry& geometry_;
  uint8_t bank_version_;
  DeadParts dead_;
  /// The first channel of each die that is read out.
  std::vector<uint32_t> dies_;
  /// The same, by x at y = 0.
  PartIndex index_;
};

}  // namespace blau::simulated
