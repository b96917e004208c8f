#pragma once

#include "stream/portable.hpp"

namespace blau {

/// The types of LHCb's raw banks that Blau reads or writes. A bank may hold any other value too.
enum class BankType : uint8_t {
  old_velo_pixels = 8,
  muon = 13,
  odin = 16,
  decision_reports = 17,
  velo_error = 29,
  true_particles = 32,
  true_vertices = 33,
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
  scifi_error = 88,
  /// Blau's own: what a simulated event was made with.
  simulation = 250,
};

}  // namespace blau
