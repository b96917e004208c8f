#pragma once

// What is reconstructed in the electromagnetic calorimeter. Lengths are in mm and energies in MeV. All these tables are
// empty in an event without ECAL data.

#include "device/event/candidates.hpp"

namespace blau {

/// A cell that is higher than all its neighbours, with those neighbours.
struct EcalCluster {
  /// On the plane where showers are at their maximum.
  Vector3 position;
  /// Above 0, and with what a photon would have lost beyond these cells.
  float energy;
  /// The transverse energy, as seen from the origin.
  float et;
  /// The seed's share of the cells' energy.
  float e19;
  /// The share of the best block of 2 x 2 cells. Unlike e19, it is high for a photon wherever in the seed that lands.
  float e49;
  uint32_t seed;

  /// Of length 1.
  BLAU_DEVICE Vector3 direction() const { return 1 / sqrt(dot(position, position)) * position; }
};

/// No two seeds touch, so at most about a quarter of the cells are seeds.
inline constexpr uint32_t max_ecal_clusters = 2048;

/// In order of seed.
struct EcalClusters : Table<EcalCluster> {
  static constexpr TableInfo info{.name = "ecal_clusters", .typical_rows = 300, .max_rows = max_ecal_clusters};
};

/// The clusters that no long track accounts for.
struct Photons : Table<EcalCluster> {
  static constexpr TableInfo info{.name = "photons", .typical_rows = 150, .max_rows = max_ecal_clusters};
};

struct PhotonPair {
  /// Indices into Photons. The first has the higher energy.
  uint32_t first, second;
  float mass;
  Vector3 momentum;
};

inline constexpr uint32_t max_paired_photons = 128;

struct PhotonPairs : Table<PhotonPair> {
  static constexpr TableInfo info{
      .name = "photon_pairs", .typical_rows = 1300, .max_rows = max_paired_photons * (max_paired_photons - 1) / 2};
};

/// One row for each long track.
struct EcalMatches : Table<EcalMatch> {
  static constexpr TableInfo info{.name = "ecal_matches", .typical_rows = 150, .max_rows = max_long_tracks};
};

/// One row for each VELO track: the transverse energy in the cells that it points at.
struct VeloEcalEts : Table<float> {
  static constexpr TableInfo info{.name = "velo_ecal_ets", .typical_rows = 500, .max_rows = max_velo_tracks};
};

}  // namespace blau
