#pragma once

// Vertices, and the candidates that trigger lines cut on. Lengths are in mm and momenta in MeV. No value is NaN or
// infinite.

#include "device/event/tracks.hpp"

namespace blau {

struct Vector3 {
  float x, y, z;
};

BLAU_DEVICE Vector3 operator+(const Vector3& a, const Vector3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
BLAU_DEVICE Vector3 operator-(const Vector3& a, const Vector3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
BLAU_DEVICE Vector3 operator*(float factor, const Vector3& a) { return {factor * a.x, factor * a.y, factor * a.z}; }
BLAU_DEVICE float dot(const Vector3& a, const Vector3& b) { return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z)); }

struct Covariance3 {
  float xx, xy, yy, xz, yz, zz;
};

BLAU_DEVICE Vector3 operator*(const Covariance3& m, const Vector3& a) {
  return {dot({m.xx, m.xy, m.xz}, a), dot({m.xy, m.yy, m.yz}, a), dot({m.xz, m.yz, m.zz}, a)};
}

BLAU_DEVICE Covariance3 operator*(float factor, const Covariance3& m) {
  return {factor * m.xx, factor * m.xy, factor * m.yy, factor * m.xz, factor * m.yz, factor * m.zz};
}

struct PrimaryVertex {
  Vector3 position;
  Covariance3 covariance;
  float chi2;
  uint32_t tracks;
};

/// In order of z.
struct PrimaryVertices : Table<PrimaryVertex> {
  static constexpr TableInfo info{.name = "primary_vertices", .typical_rows = 16, .max_rows = 512};
};

/// In place of a vertex's index in an event without one. Whatever is measured from the vertex is then 0.
inline constexpr uint32_t no_vertex = ~0U;

/// What the electromagnetic calorimeter says of a long track. It is all zeros where there is none.
struct EcalMatch {
  float e_over_p;
  uint32_t is_electron;
  /// What it radiated before the magnet, and its momentum therefore lacks. Only electrons have any.
  float brem_energy;
  float electron_probability;
};

/// Scattering at one place, and its variance in either slope.
struct Kink {
  float z, variance;
};

/// A fitted long track.
struct Particle {
  /// Where it comes closest to the beam line.
  TrackState state;
  /// In either projection, if it was born near the beam and crossed the VELO's foil.
  ProjectionCovariance covariance;
  Kink foil;
  float q_over_p;
  float p, pt;
  /// Of the fit in the VELO.
  float chi2;
  uint32_t degrees_of_freedom;
  /// The primary vertex that it passes closest to.
  uint32_t primary_vertex;
  /// The impact parameter to that vertex, and its squared significance.
  float ip, ip_chi2;
  uint32_t is_muon;
  EcalMatch ecal;
  /// Of the fit through all trackers.
  float p_error, full_chi2_per_dof;
  /// From 0 to 1, and 0 where the sequence does not work them out.
  float ghost_probability, muon_probability;

  /// Takes the place of `covariance` if the track was born at this z, which may be outside the foil.
  BLAU_DEVICE ProjectionCovariance covariance_if_born_at(float z) const {
    const float lever = state.z - foil.z, spared = z > foil.z ? foil.variance : 0;
    return {fma(-spared * lever, lever, covariance.position), fma(-spared, lever, covariance.position_slope),
            covariance.slope - spared};
  }
};

/// One row for each long track.
struct Particles : Table<Particle> {
  static constexpr TableInfo info{.name = "particles", .typical_rows = 150, .max_rows = max_long_tracks};
};

/// The preselections that a pair can pass, as bits.
enum PairKind : uint32_t { hadron_pair = 1, muon_pair = 2, v0_pair = 4, lepton_pair = 8 };

/// Two particles, fitted to a common vertex.
struct TrackPair {
  /// Indices into Particles. The first has the higher momentum.
  uint32_t first, second;
  /// A mask of PairKind, with at least one bit set.
  uint32_t kinds;
  Vector3 position;
  float vertex_chi2;
  /// The smallest distance between the tracks.
  float doca;
  /// The sum of the tracks' momenta.
  Vector3 momentum;
  /// The primary vertex that the summed momentum points back closest to, and how close.
  uint32_t primary_vertex;
  float ip;
  /// The squared significance of the distance from that vertex.
  float flight_chi2;
  /// Those of the first and the second track, at the vertex.
  std::array<Vector3, 2> daughter_momenta;
  /// Of the line through the vertex along `momentum`, there, in either projection.
  ProjectionCovariance covariance;
};

struct TrackPairs : Table<TrackPair> {
  static constexpr TableInfo info{.name = "track_pairs", .typical_rows = 100, .max_rows = 30000};
};

}  // namespace blau
