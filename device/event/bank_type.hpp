#pragma once

#include "stream/portable.hpp"

namespace blau {

/// The types of LHCb's raw banks that Blau reads or writes. A bank may hold any other value too.
enum class BankType : uint8_t {
  old_velo_pixels = 8,
  muon = 13,
  odin = 16,
  decision_reports = 17,
  ecal_packed = 21,
  velo_error = 29,
  true_particles = 32,
  true_vertices = 33,
  ecal_error = 34,
  tae_header = 48,
  muon_error = 50,
  routing_bits = 53,
  selection_reports = 54,
  luminosity_summary = 56,
  velo_pixels = 63,
  scifi = 64,
  ut = 66,
  ut_error = 68,
  velo_clusters = 73,
  /// The ECAL's or the HCAL's, in Run 3.
  calorimeter = 77,
  calorimeter_error = 78,
  scifi_error = 88,
  /// Blau's own: what a simulated event was made with.
  simulation = 250,
};

/// The top five bits of the source ID of a calorimeter bank that is the ECAL's.
inline constexpr uint32_t ecal_sources = 11;

}  // namespace blau
