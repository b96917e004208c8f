#pragma once

#include "device/selection/event_view.hpp"

namespace blau {

/// The rows of a table for each event, by its number.
template <class Row>
struct GivenRows {
  std::array<Range, 128> ranges;
  std::array<Row, 2000> rows;

  BLAU_DEVICE void give(auto& group, uint64_t event, const auto& table) const {
    const Range range = event < ranges.size() ? ranges[event] : Range{};
    const auto claimed = table.claim(group, range.size);
    if (claimed) group.for_each(range.size, [&](uint32_t row) { claimed.set(row, rows[range.begin + row]); });
  }
};

struct GivenCandidates {
  static constexpr const char* name = "given_candidates";

  GivenRows<VeloHit> velo_hits;
  GivenRows<uint16_t> velo_track_hits;
  GivenRows<VeloTrack> velo_tracks;
  GivenRows<BeamState> velo_states;
  GivenRows<PrimaryVertex> primary_vertices;
  GivenRows<LongTrack> long_tracks;
  GivenRows<Particle> particles;
  GivenRows<TrackPair> pairs;
  GivenRows<float> velo_ecal_ets;
  GivenRows<EcalCluster> photons;
  GivenRows<EcalSum> ecal_sums;
  GivenRows<UtHit> ut_hits;
  GivenRows<SciFiHit> scifi_hits;
  GivenRows<DownstreamTrack> downstream_tracks;
  GivenRows<Particle> downstream_particles;
  GivenRows<TrackPair> downstream_pairs;
};

struct GiveCandidates : Algorithm {
  static constexpr const char* name = "give_candidates";
  static constexpr const char* purpose = "Gives each event the reconstruction that a test has made up";

  Condition<GivenCandidates> given;
  Input<EventHeaders> headers;
  Output<VeloHits> velo_hits;
  Output<VeloTrackHits> velo_track_hits;
  Output<VeloTracks> velo_tracks;
  Output<VeloBeamStates> velo_states;
  Output<PrimaryVertices> primary_vertices;
  Output<LongTracks> long_tracks;
  Output<Particles> particles;
  Output<TrackPairs> pairs;
  Output<VeloEcalEts> velo_ecal_ets;
  Output<Photons> photons;
  Output<EcalSums> ecal_sums;
  Output<UtHits> ut_hits;
  Output<SciFiHits> scifi_hits;
  Output<DownstreamTracks> downstream_tracks;
  Output<DownstreamParticles> downstream_particles;
  Output<DownstreamPairs> downstream_pairs;

  BLAU_DEVICE void run(auto& group) const {
    const uint64_t event = headers.of(group)[0].odin.event;
    given->velo_hits.give(group, event, velo_hits);
    given->velo_track_hits.give(group, event, velo_track_hits);
    given->velo_tracks.give(group, event, velo_tracks);
    given->velo_states.give(group, event, velo_states);
    given->primary_vertices.give(group, event, primary_vertices);
    given->long_tracks.give(group, event, long_tracks);
    given->particles.give(group, event, particles);
    given->pairs.give(group, event, pairs);
    given->velo_ecal_ets.give(group, event, velo_ecal_ets);
    given->photons.give(group, event, photons);
    given->ecal_sums.give(group, event, ecal_sums);
    given->ut_hits.give(group, event, ut_hits);
    given->scifi_hits.give(group, event, scifi_hits);
    given->downstream_tracks.give(group, event, downstream_tracks);
    given->downstream_particles.give(group, event, downstream_particles);
    given->downstream_pairs.give(group, event, downstream_pairs);
  }
};

}  // namespace blau
