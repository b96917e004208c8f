#pragma once

#include "checker/mass_peak.hpp"
#include "checker/matching.hpp"
#include "checker/physics_report.hpp"

namespace blau {

/// Electron identification and bremsstrahlung recovery, on the long particles that have a long track, and the pi0's
/// peak.
class EcalScores {
public:
  void add(std::span<const Reconstruction::Track> long_tracks, std::span<const Reconstruction::PhotonPair> photon_pairs,
           const Truth& truth, const Matches& matches);
  static auto sums(auto& self) {
    return std::tie(self.events_, self.electrons_, self.beauty_electrons_, self.others_, self.ghosts_,
                    self.fast_electrons_, self.fast_others_, self.bare_momenta_, self.recovered_momenta_, self.pi0_,
                    self.two_photons_);
  }
  void write(PhysicsReport& report) const;

private:
  void add_momentum(const Reconstruction::Track& track, const TrueParticle& electron);

  uint64_t events_ = 0;
  Ratio electrons_, beauty_electrons_, others_, ghosts_;
  /// Over 5 GeV, and with 2 < eta < 5.
  Ratio fast_electrons_, fast_others_;
  /// Identified electrons from beauty whose momentum is close to the true one, without their bremsstrahlung and with
  /// it.
  Ratio bare_momenta_, recovered_momenta_;
  /// In MeV. The truth lists no photons, so the pi0 is known only by its peak.
  MassPeak pi0_{55, 215};
  /// Up to the heaviest pair that is made of soft photons.
  Distribution two_photons_{0, 700, 140};
};

}  // namespace blau
