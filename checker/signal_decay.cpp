#include "checker/signal_decay.hpp"

#include <algorithm>

#include "checker/matching.hpp"
#include "device/event/units.hpp"
#include "stream/math.hpp"

namespace blau {
namespace {

constexpr int electron = 11, muon = 13, photon = 22, k_long = 130, pion = 211, k_short = 310, kaon = 321,
              neutron = 2112, proton = 2212, lambda = 3122;

bool is_one_of(int32_t pdg_code, std::initializer_list<int> codes) {
  return std::find(codes.begin(), codes.end(), abs(pdg_code)) != codes.end();
}

bool crosses_detector(int32_t pdg_code) {
  return is_one_of(pdg_code, {electron, muon, photon, k_long, pion, kaon, neutron, proton});
}

/// What such a daughter makes on its way through the detector may be flagged as signal too.
bool is_final_daughter(const TrueParticle& particle) {
  return particle.from_signal && crosses_detector(particle.pdg_code) &&
         (particle.mother_key == particle.key || !crosses_detector(particle.mother_pdg_code));
}

bool is_reconstructible(const TrueParticle& daughter) {
  return daughter.is_long || (daughter.is_downstream && is_one_of(daughter.mother_pdg_code, {k_short, lambda}));
}

/// The energy of the signal's photons that head for the cluster must be 70% of its own, as for a track's hits.
bool is_signal(const Reconstruction::Cluster& cluster, const Truth& truth) {
  constexpr float widest_cell = 122 * mm, least_share = 0.7F;
  float energy = 0;
  for (const TrueParticle& particle : truth.particles) {
    if (!particle.from_signal || particle.pdg_code != photon || particle.eta <= 0) continue;
    const float radius = (cluster.z - particle.z) * particle.pt / sqrt(square(particle.p) - square(particle.pt));
    const auto [sine, cosine] = sin_cos(particle.phi);
    const float x = particle.x + radius * cosine, y = particle.y + radius * sine;
    if (square(x - cluster.x) + square(y - cluster.y) < square(widest_cell)) energy += particle.p;
  }
  return energy >= least_share * cluster.energy;
}

std::vector<bool> are_signal(std::span<const Reconstruction::Track> tracks, const Truth& truth) {
  std::vector<bool> verdicts(tracks.size());
  if (tracks.empty()) return verdicts;
  const Matches matches = match_tracks(tracks, truth);
  for (size_t particle = 0; particle < truth.particles.size(); ++particle) {
    if (!truth.particles[particle].from_signal) continue;
    for (const Match& match : matches.of_particle[particle]) verdicts[match.track] = true;
  }
  return verdicts;
}

}  // namespace

std::optional<SignalDecay> find_signal(const Truth& truth) {
  const auto is_flagged = [](const TrueParticle& particle) { return particle.from_signal; };
  const auto first = std::find_if(truth.particles.begin(), truth.particles.end(), is_flagged);
  if (first == truth.particles.end()) return std::nullopt;

  SignalDecay decay;
  float px = 0, py = 0;
  for (const TrueParticle& particle : truth.particles) {
    if (!is_final_daughter(particle)) continue;
    if (particle.charge != 0 && !is_reconstructible(particle)) decay.is_reconstructible = false;
    if (particle.pdg_code == photon) decay.has_photons = true;
    const auto [sine, cosine] = sin_cos(particle.phi);
    px += particle.pt * cosine;
    py += particle.pt * sine;
  }
  // The truth records the pT of heavy ancestors only.
  decay.pt = first->ancestor_pt >= 0 ? first->ancestor_pt : sqrt(square(px) + square(py));
  return decay;
}

std::vector<bool> are_signal(const std::vector<const Reconstruction::Candidate*>& candidates, const Truth& truth) {
  std::vector<Reconstruction::Track> tracks;
  for (const auto* candidate : candidates) {
    tracks.insert(tracks.end(), candidate->tracks.begin(), candidate->tracks.end());
  }
  const std::vector<bool> signal_tracks = are_signal(tracks, truth);

  std::vector<bool> verdicts;
  size_t next_track = 0;
  for (const auto* candidate : candidates) {
    bool is_own = !candidate->tracks.empty() || !candidate->photons.empty();
    for (size_t count = 0; count < candidate->tracks.size(); ++count) is_own = signal_tracks[next_track++] && is_own;
    for (const Reconstruction::Cluster& cluster : candidate->photons) is_own = is_own && is_signal(cluster, truth);
    verdicts.push_back(is_own);
  }
  return verdicts;
}

}  // namespace blau
