#include "device/downstream/downstream_ghost_network.hpp"

#include "host/event/event_tracks.hpp"
#include "training/training_table.hpp"

namespace blau {
namespace {

void fill(const TrainingEvent& event, TrainingRows& rows) {
  const auto candidates = event.rows<DownstreamCandidates>();
  const TrackIds ids = track_ids(event.results, event.index);
  std::vector<Reconstruction::Track> tracks;
  for (uint32_t row = 0; row < candidates.size(); ++row) tracks.push_back({ids_of(ids, candidates[row].track)});
  const auto particles = particles_of(tracks, event.truth);
  for (uint32_t row = 0; row < candidates.size(); ++row) {
    const DownstreamMatch match = event.rows<DownstreamMatches>()[row];
    const SciFiTrack seed = event.rows<SciFiSeeds>()[match.seed];
    const TrueParticle* particle = particles[row];
    rows.add(DownstreamGhostNetwork::inputs_of(candidates[row], match, seed, ids.ut_hits), particle == nullptr,
             particle != nullptr && particle->from_strange && abs(particle->pdg_code) != 11);
  }
}

const bool is_added = add_table<DownstreamGhostNetwork>({"is_ghost", "is_from_strange"}, fill);

}  // namespace
}  // namespace blau
