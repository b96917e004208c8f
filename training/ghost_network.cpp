#include "device/tracking/rate_ghosts.hpp"
#include "training/training_table.hpp"

namespace blau {
namespace {

void fill(const TrainingEvent& event, TrainingRows& rows) {
  const auto tracks = event.rows<LongTracks>();
  const auto fits = event.rows<LongFits>();
  const auto particles = event.rows<Particles>();
  for (uint32_t track = 0; track < tracks.size(); ++track) {
    rows.add(GhostNetwork::inputs_of(tracks[track].score, fits[track], event.rows<VeloTracks>().size(),
                                     event.rows<UtTracks>().size()),
             event.long_track_particles[track] != nullptr, particles[track].pt);
  }
}

const bool is_added = add_table<GhostNetwork>({"is_real", "pt"}, fill);

}  // namespace
}  // namespace blau
