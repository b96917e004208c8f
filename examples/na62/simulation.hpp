#pragma once

#include <random>
#include <vector>

#include "rich.hpp"

namespace blau {

struct SimulatedHit {
  uint32_t channel;
  float time;
  /// Its place among the rings, or -1 for noise.
  int ring;
};

struct RichEvent {
  std::vector<RichRing> rings;
  /// In the order of their channels.
  std::vector<SimulatedHit> hits;
};

/// Electrons, muons and pions in equal shares, with momenta from 15 to 35 GeV.
class RichSimulation {
public:
  /// The tubes must outlive it.
  RichSimulation(const RichTubes& tubes, uint64_t seed);

  RichEvent next(uint32_t rings);

private:
  RichRing draw_ring();
  void add_photons(const RichRing& ring, RichEvent& event);
  void add_noise(RichEvent& event);
  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }
  double normal(double width) { return std::normal_distribution(0., width)(random_); }

  const RichTubes& tubes_;
  std::vector<uint32_t> channels_;
  float centre_x_ = 0;
  std::mt19937_64 random_;
};

}  // namespace blau
