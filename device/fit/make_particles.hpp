#pragma once

// Makes the particles that trigger lines cut on, one from each fitted long track.
//
// A particle's primary vertex is the one that it passes closest to. The significance of that distance counts the errors
// of both, and takes them to be independent, though the track may have helped to fit the vertex.

#include "device/ecal/showers.hpp"
#include "device/event/momentum.hpp"
#include "device/fit/impact_parameter.hpp"
#include "device/fit/long_fits.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct MakeParticles : Algorithm {
  static constexpr const char* name = "make_particles";
  static constexpr const char* purpose = "Gathers what is known of each long track, and finds its impact parameter";
  static constexpr uint32_t threads = 64;

  Input<LongFits> long_fits;
  Input<PrimaryVertices> primary_vertices;
  OptionalInput<MuonTags> muon_tags;
  OptionalInput<MuonProbabilities> muon_probabilities;
  OptionalInput<GhostProbabilities> ghost_probabilities;
  OptionalInput<EcalMatches> ecal_matches;
  Output<Particles> particles;

  BLAU_DEVICE static Particle make_particle(const LongFit& fit, const Rows<PrimaryVertex>& vertices) {
    const float p = momentum_from(fit.q_over_p);
    const ClosestVertex closest = closest_vertex(fit.state, vertices);
    return {.state = fit.state,
            .covariance = fit.covariance,
            .foil = fit.foil,
            .q_over_p = fit.q_over_p,
            .p = p,
            .pt = p * sqrt(fit.state.squared_slope() / (1 + fit.state.squared_slope())),
            .chi2 = fit.velo_chi2,
            .degrees_of_freedom = fit.velo_degrees_of_freedom,
            .primary_vertex = closest.index,
            .ip = closest.distance,
            .ip_chi2 = closest.index == no_vertex ? 0 : impact_chi2(fit.state, fit.covariance, vertices[closest.index]),
            .p_error = square(p) * fit.q_over_p_error,
            .full_chi2_per_dof = fit.chi2() / static_cast<float>(fit.degrees_of_freedom())};
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto fits = long_fits.of(group);
    const auto vertices = primary_vertices.of(group);
    const auto tags = muon_tags.of(group);
    const auto like_muon = muon_probabilities.of(group);
    const auto like_ghost = ghost_probabilities.of(group);
    const auto matches = ecal_matches.of(group);
    const auto rows = particles.claim(group, fits.size());
    if (!rows) return;
    group.for_each(fits.size(), [&](uint32_t index) {
      Particle particle = make_particle(fits[index], vertices);
      particle.is_muon = index < tags.size() ? tags[index] : 0;
      particle.muon_probability = index < like_muon.size() ? like_muon[index] : 0;
      particle.ghost_probability = index < like_ghost.size() ? like_ghost[index] : 0;
      if (index < matches.size()) particle.ecal = matches[index];
      rows.set(index, particle);
    });
  }
};

}  // namespace blau
