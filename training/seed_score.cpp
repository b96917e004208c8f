#include "device/seeding/fit_scifi_heights.hpp"
#include "training/training_table.hpp"

namespace blau {
namespace {

void fill(const TrainingEvent& event, TrainingRows& rows) {
  const SciFiLookup lookup{event.condition<SciFiBins>(), event.rows<FreeSciFiHits>(), event.rows<FreeSciFiHitIndex>()};
  const SciFiHeightFitter fitter{event.condition<ForwardModel>(), event.condition<SeedingModel>(), lookup,
                                 FitSciFiHeights{}.hit_window};
  const auto heights = event.rows<SciFiHeights>();
  std::vector<SeedScore::Inputs> inputs;
  std::vector<Reconstruction::Track> tracks;
  for (uint32_t row = 0; row < heights.size(); ++row) {
    const SciFiTrack projection = event.rows<SciFiProjections>()[heights[row].projection];
    auto [track, near] = fitter.start(projection, heights[row].y);
    lookup.end_search(near);
    const SeedEvidence evidence = fitter.fit(track, near.found, SciFiHeightFitter::half_of(projection));
    if (evidence.missing_hits > SciFiHeightFitter::max_missing_hits) continue;
    inputs.push_back(SeedScore::inputs_of(evidence));
    std::vector<uint32_t>& ids = tracks.emplace_back().ids;
    for (const uint16_t hit : track.hits) {
      if (hit != no_hit) ids.push_back(lookup.hits[hit].id);
    }
  }
  const std::vector<const TrueParticle*> particles = particles_of(tracks, event.truth);
  for (size_t index = 0; index < inputs.size(); ++index) rows.add(inputs[index], particles[index] != nullptr);
}

const bool is_added = add_table<SeedScore>({"is_real"}, fill);

}  // namespace
}  // namespace blau
