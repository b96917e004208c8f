#include "checker/ecal_scores.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/event/units.hpp"
#include "stream/math.hpp"

namespace blau {
namespace {

constexpr double pi0_mass = 134.977 * MeV;
/// Softer pairs are nearly all chance.
constexpr float least_pi0_pt = 1 * GeV;

}  // namespace

void EcalScores::add(std::span<const Reconstruction::Track> long_tracks,
                     std::span<const Reconstruction::PhotonPair> photon_pairs, const Truth& truth,
                     const Matches& matches) {
  ++events_;
  for (size_t index = 0; index < truth.particles.size(); ++index) {
    const std::vector<Match>& own = matches.of_particle[index];
    const TrueParticle& particle = truth.particles[index];
    // A track also matches the electrons that its particle knocks out on the way, which are not long.
    if (own.empty() || !particle.is_long) continue;
    const auto tagged =
        std::find_if(own.begin(), own.end(), [&](const Match& match) { return long_tracks[match.track].is_electron; });
    const bool is_identified = tagged != own.end();
    const bool is_electron = abs(particle.pdg_code) == 11;
    (is_electron ? electrons_ : others_).count(is_identified);
    if (particle.p > 5 * GeV && particle.eta > 2 && particle.eta < 5) {
      (is_electron ? fast_electrons_ : fast_others_).count(is_identified);
    }
    if (!is_electron || !particle.from_beauty) continue;
    beauty_electrons_.count(is_identified);
    if (is_identified) add_momentum(long_tracks[tagged->track], particle);
  }
  for (size_t index = 0; index < long_tracks.size(); ++index) {
    if (matches.is_ghost[index]) ghosts_.count(long_tracks[index].is_electron);
  }
  for (const Reconstruction::PhotonPair& pair : photon_pairs) {
    if (pair.pt <= least_pi0_pt) continue;
    pi0_.add(pair.mass);
    two_photons_.add(pair.mass);
  }
}

void EcalScores::add_momentum(const Reconstruction::Track& track, const TrueParticle& electron) {
  const auto is_close = [&](float p) { return abs(p - electron.p) < 0.1F * electron.p; };
  bare_momenta_.count(is_close(track.p));
  recovered_momenta_.count(is_close(track.p + track.brem_energy));
}

void EcalScores::write(PhysicsReport& report) const {
  if (events_ == 0) return;
  report.text += fmt::format("\necal_validator validation: {} events\n", events_);
  report.add_ratio("electron/efficiency", "Electrons identified", Better::higher, electrons_);
  report.add_ratio("electron/P>5GeV/efficiency", "  for P>5GeV, 2<eta<5", Better::higher, fast_electrons_);
  report.add_ratio("electron/fromB/efficiency", "  from beauty decays", Better::higher, beauty_electrons_);
  report.add_ratio("electron/misidentification_rate", "Others taken for electrons", Better::lower, others_);
  report.add_ratio("electron/P>5GeV/misidentification_rate", "  for P>5GeV, 2<eta<5", Better::lower, fast_others_);
  report.add_ratio("electron/ghosts/misidentification_rate", "Ghosts taken for electrons", Better::lower, ghosts_);
  report.add_ratio("electron/fromB/p_within_10%", "From beauty, with p within 10%", Better::higher, bare_momenta_);
  report.add_ratio("electron/fromB/p_with_brem_within_10%", "  with their bremsstrahlung", Better::higher,
                   recovered_momenta_);

  report.add_histogram({"decay/two_photons/mass", "gamma gamma mass", "MeV", two_photons_});
  const std::optional<MassPeak::Fit> peak = pi0_.fit();
  if (!peak) return;
  const auto entries = static_cast<uint64_t>(peak->signal);
  report.add_estimate("decay/pi0/mass_resolution", "pi0 -> gamma gamma mass resolution", Better::lower,
                      {peak->width, peak->width_uncertainty, entries}, 1, "MeV");
  report.add_estimate("decay/pi0/mass_ratio", "  peak over true mass", Better::nearer_one,
                      {peak->mass / pi0_mass, peak->mass_uncertainty / pi0_mass, entries});
}

}  // namespace blau
