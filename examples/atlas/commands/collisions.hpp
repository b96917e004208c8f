#pragma once

// A simple simulation of particles in the barrel tracker: helices in 2 T that scatter in each layer.

#include <random>
#include <vector>

#include "algorithms/hit_stream.hpp"
#include "algorithms/tracker.hpp"

namespace blau::inline atlas {

class Dice {
public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  double between(double low, double high) { return std::uniform_real_distribution(low, high)(engine_); }
  double gaussian(double width) { return width * gaussian_(engine_); }
  double exponential(double mean) { return std::exponential_distribution(1 / mean)(engine_); }
  uint32_t below(uint32_t end) { return engine_() % end; }

private:
  std::mt19937_64 engine_;
  std::normal_distribution<double> gaussian_;
};

/// The spread of collisions in z.
inline constexpr double luminous_length = 45 * mm;

/// It starts on the beam line.
struct TrueParticle {
  double charge, pt, eta, phi, z;
  bool is_hadron = true;

  /// In 1/mm, and positive if phi rises.
  double curvature() const { return -charge * 2 * momentum_per_tesla_mm / pt; }
};

/// The `particle` of these is its place in the list, or -1 for noise.
struct TrueHit {
  Channel channel;
  int particle;
};

struct TruePoint {
  Position at;
  int particle;
};

inline Position position_at(double x, double y, double z) {
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
}

struct TrackerResponse {
  std::vector<TrueHit> pixels, strips;
  /// The crossings, blurred by the resolution.
  std::vector<TruePoint> points;
};

/// The charged particles within |eta| < 1.4 of 30 soft collisions.
std::vector<TrueParticle> simulate_pile_up(Dice& dice);

TrackerResponse simulate_tracker(const std::vector<TrueParticle>& particles, Dice& dice);

std::vector<uint32_t> pack_true_hits(const std::vector<TrueHit>& hits);

}  // namespace blau::inline atlas
