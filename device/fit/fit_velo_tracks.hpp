#pragma once

// Fits each VELO track with a Kalman filter, before its momentum is known.
//
// How much a track scatters depends on its momentum, so the first pass, away from the beam, assumes a typical pT. The
// chi2 of that pass tells whether the track is rougher or straighter than typical. The second pass, back towards the
// beam, scales the scattering by that, and gives the state at the beam line. Soft tracks thus weigh less in a vertex.

#include "device/fit/velo_track_fit.hpp"

namespace blau {

struct FitVeloTracks : Algorithm {
  static constexpr const char* name = "fit_velo_tracks";
  static constexpr const char* purpose = "Fits VELO tracks, for their states at the beam line and at the VELO's end";
  static constexpr uint32_t threads = 128;
  static constexpr uint32_t groups_per_multiprocessor = 12;

  Input<VeloHits> velo_hits;
  Input<VeloTracks> velo_tracks;
  Input<VeloTrackHits> velo_track_hits;
  Condition<BeamLine> beam_line;
  Output<VeloBeamStates> velo_beam_states;
  Output<VeloEndStates> velo_end_states;

  Parameter<float> hit_error{"hit_error", velo_hit_error, "mm", "the resolution of a hit in x and in y", 0.001F, 1};
  Parameter<float> typical_pt{"typical_pt", 370 * MeV, "MeV", "the pT that is assumed for a track's scattering",
                              10,           1e5};
  Parameter<float> typical_pt_weight{"typical_pt_weight",
                                     1.5F,
                                     "",
                                     "the degrees of freedom that this guess is worth, beside the track's own",
                                     0.1F,
                                     1e6};

  BLAU_DEVICE void run(auto& group) const {
    const auto hits = velo_hits.of(group);
    const auto tracks = velo_tracks.of(group);
    const auto track_hits = velo_track_hits.of(group);
    const auto beam_states = velo_beam_states.claim(group, tracks.size());
    if (!beam_states) return;
    const auto end_states = velo_end_states.claim(group, tracks.size());
    if (!end_states) return;

    const float inverse_pt_squared = fast_reciprocal(square(*typical_pt));
    group.for_each(tracks.size(), [&](uint32_t track) {
      const VeloTrackFit fit(hits, track_hits, tracks[track], *beam_line, hit_error);
      const float sine_squared = fit.slope_squared() * fast_reciprocal(1 + fit.slope_squared());
      const float typical_kink =
          kink_variance(velo_module_scattering, sine_squared * inverse_pt_squared, fit.slope_squared());
      const LineFilter outer = fit.filter(!fit.is_backward(), typical_kink);

      const float kink = typical_kink * (typical_pt_weight + outer.chi2) *
                         fast_reciprocal(typical_pt_weight + static_cast<float>(fit.degrees_of_freedom()));
      const LineFilter inner = fit.filter(fit.is_backward(), kink);
      end_states.set(track, fit.is_backward() ? inner.state : outer.state);

      const LineFilter closest = fit.to_beam(inner, fit.foil_of(inner.state, velo_foil_share * kink));
      beam_states.set(track, {closest.state, closest.covariance, closest.covariance, outer.chi2, fit.is_backward()});
    });
  }
};

}  // namespace blau
