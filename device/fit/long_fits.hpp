#pragma once

// What the fit through all trackers says of each long track.

#include "device/event/candidates.hpp"

namespace blau {

/// The four parts of the chi2 are independent for a real track, and add up to the whole.
struct LongFit {
  /// Where it comes closest to the beam line, and its covariance in either projection.
  TrackState state;
  ProjectionCovariance covariance;
  /// The part of that covariance which a track born outside the VELO's foil does not have.
  Kink foil;
  /// At the track's origin, before it lost energy.
  float q_over_p, q_over_p_error;
  /// Of the VELO hits alone, with the scattering that the momentum calls for.
  float velo_chi2;
  /// Of the SciFi hits alone.
  float scifi_chi2;
  /// What it costs to join those two through the magnet. It has three degrees of freedom.
  float match_chi2;
  /// What the UT hits then add. Each has one degree of freedom.
  float ut_chi2;
  uint32_t velo_degrees_of_freedom, scifi_degrees_of_freedom, ut_degrees_of_freedom;
  /// UT hits that fit so badly that the momentum is measured without them. They still count in the chi2.
  uint32_t ut_outliers;

  static constexpr uint32_t match_degrees_of_freedom = 3;

  BLAU_DEVICE float chi2() const { return velo_chi2 + scifi_chi2 + match_chi2 + ut_chi2; }
  BLAU_DEVICE uint32_t degrees_of_freedom() const {
    return velo_degrees_of_freedom + scifi_degrees_of_freedom + match_degrees_of_freedom + ut_degrees_of_freedom;
  }
};

/// One row for each long track.
struct LongFits : Table<LongFit> {
  static constexpr TableInfo info{.name = "long_fits", .typical_rows = 150, .max_rows = max_long_tracks};
};

}  // namespace blau
