#include "checker/muon_scores.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/event/units.hpp"

namespace blau {

void MuonScores::add(std::span<const Reconstruction::Track> long_tracks, const Truth& truth, const Matches& matches) {
  ++events_;
  for (size_t index = 0; index < truth.particles.size(); ++index) {
    const std::vector<Match>& own = matches.of_particle[index];
    if (own.empty()) continue;
    const bool is_identified =
        std::any_of(own.begin(), own.end(), [&](const Match& match) { return long_tracks[match.track].is_muon; });
    const TrueParticle& particle = truth.particles[index];
    const bool is_muon = particle.pdg_code == 13 || particle.pdg_code == -13;
    (is_muon ? muons_ : others_).count(is_identified);
    if (particle.eta > 2 && particle.eta < 5) {
      (is_muon ? muons_by_p_ : others_by_p_).count(particle.p, is_identified);
      if (particle.p > 5 * GeV) (is_muon ? fast_muons_ : fast_others_).count(is_identified);
    }
    if (is_muon && particle.from_strange) strange_muons_.count(is_identified);
    if (is_muon && particle.from_beauty) beauty_muons_.count(is_identified);
  }
  for (size_t index = 0; index < long_tracks.size(); ++index) {
    if (matches.is_ghost[index]) ghosts_.count(long_tracks[index].is_muon);
  }
}

void MuonScores::write(PhysicsReport& report) const {
  if (events_ == 0) return;
  report.text += fmt::format("\nmuon_validator validation: {} events\n", events_);
  report.add_ratio("muon/efficiency", "Muons identified", Better::higher, muons_);
  report.add_ratio("muon/P>5GeV/efficiency", "  for P>5GeV, 2<eta<5", Better::higher, fast_muons_);
  report.add_ratio("muon/strange/efficiency", "  from strange decays", Better::higher, strange_muons_);
  report.add_ratio("muon/fromB/efficiency", "  from beauty decays", Better::higher, beauty_muons_);
  report.add_ratio("muon/misidentification_rate", "Other particles taken for muons", Better::lower, others_);
  report.add_ratio("muon/P>5GeV/misidentification_rate", "  for P>5GeV, 2<eta<5", Better::lower, fast_others_);
  report.add_ratio("muon/ghosts/misidentification_rate", "Ghosts taken for muons", Better::lower, ghosts_);
  report.add_binned("muon/efficiency", muons_by_p_);
  report.add_binned("muon/misidentification_rate", others_by_p_);
}

}  // namespace blau
