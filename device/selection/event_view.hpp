#pragma once

// All that cuts can see of an event, and how a candidate leads to its rows and its daughters.

#include "device/downstream/downstream_tracks.hpp"
#include "device/ecal/sum_ecal.hpp"
#include "device/event/event_header.hpp"
#include "device/jets/jets.hpp"
#include "device/scifi/scifi_hits.hpp"
#include "device/selection/combinations.hpp"
#include "device/selection/kinematics.hpp"
#include "device/ut/ut_hits.hpp"
#include "device/velo/velo_hits.hpp"

namespace blau {

struct EventView {
  EventStatus status;
  Rows<EventHeader> headers;
  Rows<EcalSum> ecal_sums;
  Rows<VeloHit> velo_hits;
  Rows<UtHit> ut_hits;
  Rows<SciFiHit> scifi_hits;
  Rows<VeloTrack> velo_tracks;
  Rows<BeamState> velo_states;
  Rows<float> velo_ecal_ets;
  Rows<PrimaryVertex> primary_vertices;
  Rows<Particle> particles, downstream_particles;
  Rows<TrackPair> pairs, downstream_pairs;
  Rows<EcalCluster> photons;
  Rows<PhotonPair> photon_pairs;
  Rows<Jet> jets;
  Rows<uint32_t> recipe_counts;
  /// While they are being made there are more rows than `combination_count`.
  Rows<Combination> combinations;
  uint32_t combination_count = 0;

  /// The length of the table that holds the candidates of a type.
  BLAU_DEVICE uint32_t rows_of(CandidateType type) const {
    // clang-format off
    switch (type) {
      case CandidateType::event: return 0;
      case CandidateType::velo_track: return velo_states.size();
      case CandidateType::track: return particles.size();
      case CandidateType::downstream_track: return downstream_particles.size();
      case CandidateType::photon: return photons.size();
      case CandidateType::jet: return jets.size();
      case CandidateType::photon_pair: return photon_pairs.size();
      case CandidateType::downstream_v0: return downstream_pairs.size();
      case CandidateType::combination: return combination_count;
      default: return pairs.size();
    }
    // clang-format on
  }

  /// Whether a row of its table belongs to the source. All pairs of long tracks share one, as do all combinations.
  BLAU_DEVICE bool is_from(const Source& source, uint32_t row) const {
    // clang-format off
    switch (source.type) {
      case CandidateType::hadron_pair: return (pairs[row].kinds & hadron_pair) != 0;
      case CandidateType::muon_pair: return (pairs[row].kinds & muon_pair) != 0;
      case CandidateType::lepton_pair: return (pairs[row].kinds & lepton_pair) != 0;
      case CandidateType::v0: return (pairs[row].kinds & v0_pair) != 0;
      case CandidateType::combination: return combinations[row].recipe == source.recipe;
      default: return true;
    }
    // clang-format on
  }

  BLAU_DEVICE Particle particle(Candidate track) const {
    return (track.type == CandidateType::track ? particles : downstream_particles)[track.row];
  }

  /// Of a pair of tracks, or a combination.
  BLAU_DEVICE TrackPair pair(Candidate parent) const {
    if (parent.type == CandidateType::combination) return combinations[parent.row].pair;
    return (parent.type == CandidateType::downstream_v0 ? downstream_pairs : pairs)[parent.row];
  }

  BLAU_DEVICE Candidate daughter(Candidate parent, bool is_second) const {
    if (parent.type == CandidateType::combination) {
      const Combination whole = combinations[parent.row];
      return is_second ? whole.daughters[1] : whole.daughters[0];
    }
    if (parent.type == CandidateType::photon_pair) {
      return {CandidateType::photon, is_second ? photon_pairs[parent.row].second : photon_pairs[parent.row].first};
    }
    const bool is_downstream = parent.type == CandidateType::downstream_v0;
    const TrackPair tracks = (is_downstream ? downstream_pairs : pairs)[parent.row];
    return {is_downstream ? CandidateType::downstream_track : CandidateType::track,
            is_second ? tracks.second : tracks.first};
  }

  /// Of a pair of tracks, or a combination.
  BLAU_DEVICE Parts parts_of_pair(Candidate parent) const {
    if (parent.type == CandidateType::combination) return combinations[parent.row].parts;
    const TrackPair tracks = pair(parent);
    return {
        2, {daughter(parent, false), daughter(parent, true)}, {tracks.daughter_momenta[0], tracks.daughter_momenta[1]}};
  }

  /// Of anything that can be a daughter.
  BLAU_DEVICE Parts parts_of(Candidate whole) const {
    using kinematics::momentum;
    if (has_vertex(whole.type)) return parts_of_pair(whole);
    if (whole.type == CandidateType::photon) return {1, {whole}, {momentum(photons[whole.row])}};
    if (whole.type != CandidateType::photon_pair) return {1, {whole}, {momentum(particle(whole))}};
    const Candidate first = daughter(whole, false), second = daughter(whole, true);
    return {2, {first, second}, {momentum(photons[first.row]), momentum(photons[second.row])}};
  }
};

/// The ports of every algorithm that applies cuts.
struct CandidateInputs {
  Input<EventHeaders> headers;
  OptionalInput<EcalSums> ecal_sums;
  OptionalInput<VeloHits> velo_hits;
  OptionalInput<UtHits> ut_hits;
  OptionalInput<SciFiHits> scifi_hits;
  OptionalInput<VeloTracks> velo_tracks;
  OptionalInput<VeloBeamStates> velo_states;
  OptionalInput<VeloEcalEts> velo_ecal_ets;
  OptionalInput<PrimaryVertices> primary_vertices;
  OptionalInput<Particles> particles;
  OptionalInput<DownstreamParticles> downstream_particles;
  OptionalInput<TrackPairs> pairs;
  OptionalInput<DownstreamPairs> downstream_pairs;
  OptionalInput<Photons> photons;
  OptionalInput<PhotonPairs> photon_pairs;
  OptionalInput<Jets> jets;

  /// It lies in scratch memory, because it would take most of a GPU thread's registers.
  BLAU_DEVICE EventView& view(auto& group, const Rows<uint32_t>& recipe_counts,
                              const Rows<Combination>& combinations) const {
    EventView& event = group.fixed_scratch(Type<EventView>{});
    group.once([&] {
      event = {group.event().status(),
               headers.of(group),
               ecal_sums.of(group),
               velo_hits.of(group),
               ut_hits.of(group),
               scifi_hits.of(group),
               velo_tracks.of(group),
               velo_states.of(group),
               velo_ecal_ets.of(group),
               primary_vertices.of(group),
               particles.of(group),
               downstream_particles.of(group),
               pairs.of(group),
               downstream_pairs.of(group),
               photons.of(group),
               photon_pairs.of(group),
               jets.of(group),
               recipe_counts,
               combinations,
               combinations.size()};
    });
    return event;
  }
};

}  // namespace blau
