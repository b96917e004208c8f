// The tracks that the muon and the electron network are asked about.

#include "checker/from_results.hpp"
#include "device/ecal/match_ecal.hpp"
#include "device/muon/muon_network.hpp"
#include "input/simulation/random.hpp"
#include "training/training_table.hpp"

namespace blau {
namespace {

constexpr int32_t electron_code = 11, muon_code = 13;

/// The track of a hadron that decays on its way matches the muon too, and the muon stations see only that.
std::vector<bool> tracks_of_muons(const TrainingEvent& event) {
  const auto tracks = reconstruction_of(event.results, event.index).long_tracks.value();
  const Matches matches = match_tracks(tracks, event.truth);
  std::vector<bool> is_muon(tracks.size());
  for (size_t particle = 0; particle < matches.of_particle.size(); ++particle) {
    if (abs(event.truth.particles[particle].pdg_code) != muon_code) continue;
    for (const Match& match : matches.of_particle[particle]) is_muon[match.track] = true;
  }
  return is_muon;
}

void fill_muons(const TrainingEvent& event, TrainingRows& rows) {
  const std::vector<bool> is_muon = tracks_of_muons(event);
  const auto candidates = event.rows<MuonCandidates>();
  for (uint32_t row = 0; row < candidates.size(); ++row) {
    const MuonCandidate candidate = candidates[row];
    rows.add(candidate.inputs(), is_muon[candidate.track]);
  }
}

/// No calorimeter is as well calibrated and aligned as the simulated one, and the network must not count on it. So each
/// track is given a somewhat wrong energy scale and position.
void fill_electrons(const TrainingEvent& event, TrainingRows& rows) {
  constexpr double scale_error = 0.15, position_error = 8 * mm;
  static simulated::Random random(1, 1);
  const MatchEcal kernel;
  const auto matches = event.rows<EcalMatches>();
  for (uint32_t row = 0; row < matches.size(); ++row) {
    EcalMatch match = matches[row];
    LongTrack track = event.rows<LongTracks>()[row];
    const float scale = exp(static_cast<float>(scale_error * random.two_normals().first));
    const simulated::Random::Pair shift = random.two_normals();
    match.e_over_p *= scale;
    track.q_over_p *= scale;
    track.end_state.x += static_cast<float>(position_error * shift.first);
    track.end_state.y += static_cast<float>(position_error * shift.second);

    // Ghosts are left out, since many have the SciFi hits of a true electron.
    const TrueParticle* particle = event.long_track_particles[row];
    const bool is_saturated = match.electron_probability == 1;
    if (particle == nullptr || is_saturated || !kernel.is_hopeful(match)) continue;
    const ShowerShape shape(event.condition<EcalGeometry>(), event.rows<EcalCounts>().span(), track);
    if (!shape.exists()) continue;
    rows.add(shape.inputs(match.e_over_p, event.rows<VeloEcalEts>()[track.velo_track]),
             abs(particle->pdg_code) == electron_code);
  }
}

const bool has_muons = add_table<MuonNetwork>({"is_muon"}, fill_muons);
const bool has_electrons = add_table<ElectronNetwork>({"is_electron"}, fill_electrons);

}  // namespace
}  // namespace blau
