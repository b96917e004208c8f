#pragma once

// What the network that identifies muons is told of a track and of the hits near it.

#include "device/muon/muon_hits.hpp"
#include "device/muon/muon_path.hpp"
#include "device/muon/muon_search.hpp"
#include "device/network/network.hpp"

namespace blau {

struct MuonNetwork : FixedNetwork<Activation::relu, 15, 24, 8> {
  static constexpr const char* name = "muon_network";
  static constexpr std::array input_names{"log_p",       "log_radius",     "beyond_hole", "m2_miss",   "m3_miss",
                                          "m4_miss",     "m5_miss",        "kinked_miss", "hits",      "uncrossed",
                                          "m2_crowding", "later_crowding", "log_ecal",    "contested", "track_score"};
};

/// A long track that has a hit behind the first iron filter.
struct MuonCandidate {
  uint32_t track;
  float momentum;
  /// Where it crosses M3: the half-width of the rectangle, in the stations' proportions, that it lies on.
  float radius;
  /// How far that is outside the hole for the beam, in widths of its scattering.
  float beyond_hole;
  /// What each station's hit adds to the chi2 of those before it. Negative without a hit.
  std::array<float, MuonGeometry::station_count> chi2s;
  /// Of the hits from M3 on, if the track may have a kink before them.
  float kinked_chi2;
  uint32_t hits, uncrossed_hits;
  /// All the hits within its windows, in M2 and in the other stations.
  uint32_t hits_near_in_m2, hits_near_later;
  /// Its hits from M3 on that another track fits better.
  uint32_t contested_hits;
  float ecal_energy;
  /// A track with a low score has often scattered or decayed, and points less well at its hits.
  float track_score;

  BLAU_DEVICE float chi2() const {
    return max(chi2s[0], 0.F) + max(chi2s[1], 0.F) + max(chi2s[2], 0.F) + max(chi2s[3], 0.F);
  }

  /// The limits keep rare tracks within what the network has seen. A track without ECAL data looks like one that only
  /// ionises there, so that no muon is lost for the lack of it.
  BLAU_DEVICE MuonNetwork::Inputs inputs() const {
    constexpr float no_hit = 4, minimum_ionising = 400 * MeV;
    const auto miss = [](float chi2) { return chi2 < 0 ? no_hit : log(1 + chi2); };
    const auto crowding = [](uint32_t count) { return log(1 + static_cast<float>(min(count, 100U))); };
    return {log(min(momentum, 150 * GeV)),
            log(clamp(radius, 100 * mm, 6000 * mm)),
            clamp(beyond_hole, -3.F, 5.F),
            miss(chi2s[0]),
            miss(chi2s[1]),
            miss(chi2s[2]),
            miss(chi2s[3]),
            miss(kinked_chi2),
            static_cast<float>(hits),
            static_cast<float>(uncrossed_hits),
            crowding(hits_near_in_m2),
            crowding(hits_near_later),
            log(clamp(ecal_energy, minimum_ionising, 20 * GeV)),
            static_cast<float>(contested_hits),
            track_score};
  }
};

/// In order of track.
struct MuonCandidates : Table<MuonCandidate> {
  static constexpr TableInfo info{.name = "muon_candidates", .typical_rows = 40, .max_rows = max_long_tracks};
};

}  // namespace blau
