#pragma once

// The last step of the downstream tracking. Each UT hit goes to the candidate that is least like a ghost. One that
// loses too many is dropped, and the rest become tracks and particles.

#include "device/downstream/downstream_candidates.hpp"
#include "device/downstream/fringe_field.hpp"
#include "device/fit/impact_parameter.hpp"
#include "device/seeding/scifi_tracks.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct ChooseDownstreamTracks : Algorithm {
  static constexpr const char* name = "choose_downstream_tracks";
  static constexpr const char* purpose = "Keeps the best downstream tracks that share few hits, and makes particles";
  static constexpr uint32_t threads = 32;
  static constexpr uint32_t scratch_bytes = 4 << 10;

  Input<DownstreamCandidates> candidates;
  Input<PrimaryVertices> primary_vertices;
  Condition<FringeField> fringe_field;
  Output<DownstreamTracks> downstream_tracks;
  Output<DownstreamParticles> downstream_particles;

  Parameter<float> max_ghost_probability{"max_ghost_probability", 0.65F, "", "of a track that is kept", 0, 1};
  Parameter<uint32_t> max_shared_hits{
      "max_shared_hits", 1, "", "the most UT hits that a track may share with better ones", 0, 4};

  /// A candidate that is unlike a ghost.
  struct alignas(16) Bid {
    UtLayerHits hits;
    float ghost_probability;
    uint16_t candidate, is_kept;
  };

  BLAU_DEVICE static uint32_t lost_hits(Span<Bid> bids, uint32_t own) {
    const UtLayerHits hits = bids[own].hits;
    const float ghost_probability = bids[own].ghost_probability;
    uint32_t lost = 0;
    for (uint32_t other = 0; other < bids.size(); ++other) {
      const float rival = bids[other].ghost_probability;
      const bool is_better = rival < ghost_probability || (rival == ghost_probability && other < own);
      BLAU_UNROLL
      for (uint32_t layer = 0; layer < hits.size(); ++layer)
        lost |= is_better && hits[layer] != no_hit && hits[layer] == bids[other].hits[layer] ? 1U << layer : 0;
    }
    return count_ones(lost);
  }

  BLAU_DEVICE Particle make_particle(const DownstreamCandidate& candidate, const Rows<PrimaryVertex>& vertices) const {
    const DownstreamTrack& track = candidate.track;
    const FringeState at_origin = fringe_field->move(track, 0);
    const ClosestVertex closest = closest_vertex(at_origin.line, vertices);
    const float p = 1 / abs(track.q_over_p), squared_slope = track.state.squared_slope();
    // The track has five parameters, and the UT's hits add only the momentum to those of the seed.
    const uint32_t ut_hits = count_hits(track.ut_hits), all_degrees = ut_hits + count_hits(track.scifi_hits) - 5;
    const ProjectionCovariance origin_covariance = mean_of(at_origin.x_covariance, at_origin.y_covariance);
    return {.state = track.state,
            .covariance = mean_of(track.x_covariance, track.y_covariance),
            .q_over_p = track.q_over_p,
            .p = p,
            .pt = p * sqrt(squared_slope / (1 + squared_slope)),
            .chi2 = candidate.ut_chi2,
            .degrees_of_freedom = ut_hits - 1,
            .primary_vertex = closest.index,
            .ip = closest.distance,
            .ip_chi2 = closest.index == no_vertex
                           ? 0
                           : impact_chi2(at_origin.line, origin_covariance, vertices[closest.index]),
            .p_error = candidate.p_error,
            .full_chi2_per_dof = (candidate.ut_chi2 + candidate.scifi_chi2) / static_cast<float>(all_degrees),
            .ghost_probability = candidate.ghost_probability};
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto all = candidates.of(group);
    const auto layout = [&](Scratch& scratch) { return scratch.take<Bid>(all.size()); };
    group.with_scratch(layout, [&](const auto& room) {
      const auto is_good = [&](uint32_t row) { return all[row].ghost_probability <= max_ghost_probability; };
      const auto bids = room.part(0, group.append(all.size(), is_good, [&](uint32_t row, uint32_t slot) {
        room[slot] = {all[row].track.ut_hits, all[row].ghost_probability, static_cast<uint16_t>(row), 0};
      }));
      group.for_each(bids.size(),
                     [&](uint32_t bid) { bids[bid].is_kept = lost_hits(bids, bid) <= max_shared_hits ? 1 : 0; });
      const auto is_kept = [&](uint32_t bid) { return bids[bid].is_kept != 0; };
      const uint32_t count = group.count(bids.size(), is_kept);
      const auto tracks = downstream_tracks.claim(group, count);
      if (!tracks) return;
      const auto particles = downstream_particles.claim(group, count);
      if (!particles) return;
      group.append(bids.size(), is_kept, [&](uint32_t bid, uint32_t row) {
        const DownstreamCandidate candidate = all[bids[bid].candidate];
        tracks.set(row, candidate.track);
        particles.set(row, make_particle(candidate, primary_vertices.of(group)));
      });
    });
  }
};

}  // namespace blau
