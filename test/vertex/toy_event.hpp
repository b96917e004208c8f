#pragma once

// Events built track by track, in a VELO of evenly spaced planes whose scattering and hit errors are Gaussian.

#include <string>
#include <vector>

#include "device/event/beam_line.hpp"
#include "device/event/candidates.hpp"
#include "device/velo/velo_hits.hpp"
#include "input/simulation/random.hpp"

namespace blau::test {

struct ToyTrack {
  Vector3 origin, momentum;
  float q_over_p = 0;
  /// In order of rising z.
  std::vector<VeloHit> hits;
  bool is_muon = false;
};

/// The tables of one event. All but the vertices and pairs are in the order of ToyEvent's tracks, long ones first.
struct ToyResult {
  Stop stop = Stop::none;
  std::vector<BeamState> beam_states;
  std::vector<TrackState> end_states;
  std::vector<PrimaryVertex> vertices;
  std::vector<Particle> particles;
  std::vector<TrackPair> pairs;
};

class ToyEvent {
public:
  explicit ToyEvent(uint64_t seed) : random(seed, 0) {}

  /// Within the spectrometer's acceptance.
  Vector3 random_momentum(float pt);
  /// It must cross three planes.
  ToyTrack& add_long_track(const Vector3& origin, const Vector3& momentum, int charge);
  /// Adds tracks without a momentum, every third of them backward.
  void add_collision(const Vector3& position, uint32_t tracks);

  /// Runs the fits, and makes vertices, particles and pairs. A setting is "STEP.PARAMETER=VALUE".
  ToyResult reconstruct(const std::vector<std::string>& settings = {}) const;

  simulated::Random random;
  BeamLine beam;
  /// Scales the scattering and the errors of the hits of the tracks that are added next.
  double smearing = 1;
  std::vector<ToyTrack> long_tracks, velo_tracks;

private:
  ToyTrack fly(const Vector3& origin, const Vector3& momentum);
};

/// The variance of a module's kink in tx or ty, averaged over the two.
double module_kink_variance(double p, double tx, double ty);

}  // namespace blau::test
