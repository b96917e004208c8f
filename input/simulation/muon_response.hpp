#pragma once

#include "device/muon/muon_geometry.hpp"
#include "host/event/event_builder.hpp"
#include "input/simulation/crossing.hpp"
#include "input/simulation/dead_parts.hpp"
#include "input/simulation/muon_banks.hpp"
#include "input/simulation/part_index.hpp"
#include "input/simulation/random.hpp"

namespace blau::simulated {

/// Turns crossings of the muon stations into strips and pads. The geometry must outlive it.
class MuonResponse {
public:
  MuonResponse(const MuonGeometry& geometry, const DeadParts& dead);

  /// Adds the muon banks. Their background grows with the energy that reaches the calorimeters.
  void digitise(const std::vector<Crossing>& crossings, const std::vector<Impact>& impacts, Random& random,
                EventBuilder& event) const;

private:
  struct Tile {
    uint32_t channel;
    MuonPlace centre;
    MuonHalfSize half_size;
  };

  void fire(const Crossing& crossing, double efficiency, uint32_t time, Random& random,
            std::vector<MuonSignal>& signals) const;
  void add_burst(uint32_t station, uint32_t region, Random& random, std::vector<MuonSignal>& signals) const;

  const MuonGeometry& geometry_;
  DeadParts dead_;
  std::vector<Tile> tiles_;
  PartIndex index_;
};

}  // namespace blau::simulated
