#pragma once

// Mass peaks, whose places and widths show a wrong field, alignment or calibration. They are from all events, whatever
// the lines decide, and have only the cuts that make a peak stand out.

#include "device/event/masses.hpp"
#include "device/event/units.hpp"
#include "device/selection/kinematics.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct MonitorMasses : Algorithm {
  static constexpr const char* name = "monitor_masses";
  static constexpr const char* purpose = "Fills histograms of the masses of Ks, D0, J/psi and pi0 candidates";
  static constexpr uint32_t threads = 32;

  OptionalInput<PrimaryVertices> primary_vertices;
  OptionalInput<Particles> particles;
  OptionalInput<TrackPairs> track_pairs;
  OptionalInput<Photons> photons;
  OptionalInput<PhotonPairs> photon_pairs;

  Histogram ks_mass{"ks_mass", "MeV", "Ks candidates, as two pions", 50, 450 * MeV, 550 * MeV};
  Histogram d0_mass{"d0_mass", "MeV", "D0 candidates, as K pi and as pi K", 50, 1765 * MeV, 1965 * MeV};
  Histogram jpsi_mass{"jpsi_mass", "MeV", "J/psi candidates, as two muons", 50, 2900 * MeV, 3300 * MeV};
  Histogram pi0_mass{"pi0_mass", "MeV", "pi0 candidates, in events of one collision", 50, 50 * MeV, 300 * MeV};

  BLAU_DEVICE static float mass_of(const TrackPair& pair, float first_mass, float second_mass) {
    return kinematics::pair_mass(pair.daughter_momenta[0], first_mass, pair.daughter_momenta[1], second_mass);
  }

  BLAU_DEVICE void add_tracks(const TrackPair& pair, const Rows<Particle>& tracks) const {
    if (pair.vertex_chi2 >= 10) return;
    const Particle first = tracks[pair.first], second = tracks[pair.second];
    if (kinematics::charge(first) == kinematics::charge(second)) return;
    const float softer_pt = min(first.pt, second.pt);
    const bool has_flown = pair.flight_chi2 > 25;

    if ((pair.kinds & v0_pair) != 0 && has_flown && pair.ip < 0.3F * mm) {
      ks_mass.fill(mass_of(pair, masses::pion, masses::pion));
    }
    if ((pair.kinds & hadron_pair) != 0 && has_flown && pair.ip < 0.1F * mm && softer_pt > 500 * MeV) {
      d0_mass.fill(mass_of(pair, masses::kaon, masses::pion));
      d0_mass.fill(mass_of(pair, masses::pion, masses::kaon));
    }
    if ((pair.kinds & muon_pair) != 0 && softer_pt > 500 * MeV)
      jpsi_mass.fill(mass_of(pair, masses::muon, masses::muon));
  }

  BLAU_DEVICE void add_photons(const PhotonPair& pair, const Rows<EcalCluster>& clusters) const {
    if (kinematics::transverse(pair.momentum) <= 1.5F * GeV) return;
    if (min(clusters[pair.first].et, clusters[pair.second].et) > 400 * MeV) pi0_mass.fill(pair.mass);
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto tracks = particles.of(group);
    const auto of_tracks = track_pairs.of(group);
    group.for_each(of_tracks.size(), [&](uint32_t row) { add_tracks(of_tracks[row], tracks); });

    // With more collisions, chance pairs would hide the peak.
    if (primary_vertices.of(group).size() > 1) return;
    const auto clusters = photons.of(group);
    const auto of_photons = photon_pairs.of(group);
    group.for_each(of_photons.size(), [&](uint32_t row) { add_photons(of_photons[row], clusters); });
  }
};

}  // namespace blau
