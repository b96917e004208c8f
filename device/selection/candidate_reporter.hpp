#pragma once

#include "device/event/track_ids.hpp"
#include "device/selection/decisions.hpp"
#include "device/selection/event_view.hpp"

namespace blau {

/// Turns an event's candidates into what the selection reports say of them.
struct CandidateReporter {
  const EventView& event;
  Rows<LongTrack> long_tracks;
  Rows<DownstreamTrack> downstream_tracks;
  TrackIds ids;

  /// A jet is reported by its hardest track.
  BLAU_DEVICE Parts reported_parts(Candidate whole) const {
    if (whole.type == CandidateType::velo_track) return {1, {whole}};
    if (whole.type == CandidateType::jet) return {1, {Candidate{CandidateType::track, event.jets[whole.row].seed}}};
    return event.parts_of(whole);
  }

  BLAU_DEVICE void for_each_id(Candidate part, auto&& visit) const {
    if (part.type == CandidateType::velo_track) ids.for_each(event.velo_tracks[part.row], visit);
    if (part.type == CandidateType::track) ids.for_each(long_tracks[part.row], visit);
    if (part.type == CandidateType::downstream_track) ids.for_each(downstream_tracks[part.row], visit);
  }

  BLAU_DEVICE ReportedTrack report_part(Candidate part) const {
    const uint32_t key = static_cast<uint32_t>(part.type) << 16 | part.row;
    if (part.type == CandidateType::photon) {
      const EcalCluster photon = event.photons[part.row];
      const Vector3& point = photon.position;
      return {.key = key, .state = {point.x, point.y, point.z}, .photon_energy = photon.energy};
    }
    uint32_t id_count = 0;
    for_each_id(part, [&](uint32_t /*id*/) { ++id_count; });
    if (part.type == CandidateType::velo_track) {
      const BeamState fit = event.velo_states[part.row];
      return {key, id_count, fit.state, 0, fit.chi2, kinematics::degrees_of_freedom(event.velo_tracks[part.row])};
    }
    const Particle particle = event.particle(part);
    return {key, id_count, particle.state, particle.q_over_p, particle.chi2, particle.degrees_of_freedom};
  }

  BLAU_DEVICE ReportedCandidate report(Candidate whole) const {
    const Parts parts = reported_parts(whole);
    ReportedCandidate report{parts.count};
    BLAU_NO_UNROLL
    for (uint32_t place = 0; place < parts.count; ++place) report.tracks[place] = report_part(parts.singles[place]);
    if (has_vertex(whole.type)) {
      const TrackPair pair = event.pair(whole);
      report.position = pair.position;
      report.vertex_chi2 = pair.vertex_chi2;
    }
    return report;
  }
};

}  // namespace blau
