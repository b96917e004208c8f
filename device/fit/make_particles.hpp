#pragma once

// Makes the particles that trigger lines cut on, one from each long track.
//
// The track's VELO hits go through the Kalman filter again, towards the beam, now with the scattering that its momentum
// calls for. That gives it honest errors and a chi2 near its degrees of freedom. Its primary vertex is the one that it
// passes closest to. The significance of that distance counts the errors of both, and takes them to be independent,
// though the track may have helped to fit the vertex.

#include "device/ecal/showers.hpp"
#include "device/fit/impact_parameter.hpp"
#include "device/fit/velo_track_fit.hpp"

namespace blau {

struct MakeParticles : Algorithm {
  static constexpr const char* name = "make_particles";
  static constexpr const char* purpose = "Fits long tracks with their momentum, and finds their impact parameters";
  static constexpr uint32_t threads = 64;

  Input<VeloHits> velo_hits;
  Input<VeloTracks> velo_tracks;
  Input<VeloTrackHits> velo_track_hits;
  Input<LongTracks> long_tracks;
  Input<PrimaryVertices> primary_vertices;
  OptionalInput<MuonTags> muon_tags;
  OptionalInput<MuonProbabilities> muon_probabilities;
  OptionalInput<GhostProbabilities> ghost_probabilities;
  OptionalInput<EcalMatches> ecal_matches;
  Condition<BeamLine> beam_line;
  Output<Particles> particles;

  Parameter<float> hit_error{"hit_error", velo_hit_error, "mm", "the resolution of a hit in x and in y", 0.001F, 1};
  Parameter<float> scattering{"scattering",
                              velo_module_scattering,
                              "MeV",
                              "momentum times the width of the kink at a hit, in one projection",
                              0,
                              100};

  /// A track that does not bend at all is given the beams' momentum.
  static constexpr float highest_momentum = 7000 * GeV;

  BLAU_DEVICE Particle make_particle(const VeloTrackFit& fit, float q_over_p,
                                     const Rows<PrimaryVertex>& vertices) const {
    const float inverse_p = max(1 / highest_momentum, abs(q_over_p));
    const float kink = kink_variance(scattering, square(inverse_p), fit.slope_squared());
    const LineFilter line = fit.to_beam(fit.filter(false, kink), velo_foil_share * kink);
    const float p = 1 / inverse_p;
    const ClosestVertex closest = closest_vertex(line.state, vertices);
    return {
        .state = line.state,
        .x_covariance = line.covariance,
        .y_covariance = line.covariance,
        .q_over_p = q_over_p,
        .p = p,
        .pt = p * sqrt(line.state.squared_slope() / (1 + line.state.squared_slope())),
        .chi2 = line.chi2,
        .degrees_of_freedom = fit.degrees_of_freedom(),
        .primary_vertex = closest.index,
        .ip = closest.distance,
        .ip_chi2 = closest.index == no_vertex ? 0 : impact_chi2(line.state, line.covariance, vertices[closest.index])};
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto hits = velo_hits.of(group);
    const auto segments = velo_tracks.of(group);
    const auto segment_hits = velo_track_hits.of(group);
    const auto tracks = long_tracks.of(group);
    const auto vertices = primary_vertices.of(group);
    const auto tags = muon_tags.of(group);
    const auto like_muon = muon_probabilities.of(group);
    const auto like_ghost = ghost_probabilities.of(group);
    const auto matches = ecal_matches.of(group);
    const auto rows = particles.claim(group, tracks.size());
    if (!rows) return;
    group.for_each(tracks.size(), [&](uint32_t index) {
      const LongTrack track = tracks[index];
      const VeloTrackFit fit(hits, segment_hits, segments[track.velo_track], *beam_line, hit_error);
      Particle particle = make_particle(fit, track.q_over_p, vertices);
      particle.is_muon = index < tags.size() ? tags[index] : 0;
      particle.muon_probability = index < like_muon.size() ? like_muon[index] : 0;
      particle.ghost_probability = index < like_ghost.size() ? like_ghost[index] : 0;
      if (index < matches.size()) particle.ecal = matches[index];
      rows.set(index, particle);
    });
  }
};

}  // namespace blau
