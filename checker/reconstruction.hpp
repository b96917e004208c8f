#pragma once

#include <array>
#include <optional>
#include <vector>

#include "stream/portable.hpp"

namespace blau {

/// What the checker is given of one event. Units are mm and MeV.
struct Reconstruction {
  /// At the closest approach to the beam line.
  struct State {
    float x = 0, y = 0, z = 0, tx = 0, ty = 0;
    /// 0 if they are not known.
    float x_variance = 0, y_variance = 0;
  };

  struct Track {
    /// The LHCb IDs of all its hits, in any order.
    std::vector<uint32_t> ids;
    /// 0 if they are not measured.
    float p = 0, pt = 0;
    bool is_muon = false;
    std::optional<State> state;
    bool is_electron = false;
    /// An electron's bremsstrahlung, which `p` lacks.
    float brem_energy = 0;
    /// Of the fit through all trackers, or 0 without one.
    float p_error = 0, chi2_per_dof = 0;
    std::optional<float> ghost_probability;
    /// The azimuth of its direction before the magnet.
    std::optional<float> phi;
  };

  struct Vertex {
    float x = 0, y = 0, z = 0;
    float x_variance = 0, y_variance = 0, z_variance = 0;
  };

  struct Pair {
    /// Indices into the long tracks, or the downstream ones.
    uint32_t first = 0, second = 0;
    /// Of their vertex. The variance is 0 if it is not known.
    float z = 0, z_variance = 0;
    /// Of the first and the second track, there.
    std::array<std::array<double, 3>, 2> momenta{};
  };

  struct PhotonPair {
    float mass = 0, pt = 0;
  };

  struct Cluster {
    float x = 0, y = 0, z = 0, energy = 0;
  };

  /// Of its tracks only the IDs are known.
  struct Candidate {
    std::vector<Track> tracks;
    std::vector<Cluster> photons;
  };

  struct FiredLine {
    uint32_t number = 0;
    std::vector<Candidate> candidates;
    /// Than the reports had room for.
    bool has_more_candidates = false;
  };

  /// A collection that was not looked for is left out, and is not scored. An empty one has found nothing.
  std::optional<std::vector<Track>> velo_tracks, velo_ut_tracks, long_tracks;
  std::optional<std::vector<Vertex>> vertices;
  bool has_muon_identification = false;
  std::optional<std::vector<Pair>> pairs;
  bool has_calorimeter = false;
  std::vector<PhotonPair> photon_pairs;
  std::optional<std::vector<Track>> downstream_tracks;
  std::vector<Pair> downstream_pairs;
};

}  // namespace blau
