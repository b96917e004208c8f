#pragma once

// Fits each long track through all trackers and the magnet, in a thread of its own. long_track_fit.hpp has the method.

#include "device/fit/long_track_fit.hpp"

namespace blau {

struct FitLongTracks : Algorithm {
  static constexpr const char* name = "fit_long_tracks";
  static constexpr const char* purpose = "Fits long tracks through the magnet, for their momenta, errors and chi2";
  static constexpr uint32_t threads = 96;
  static constexpr uint32_t groups_per_multiprocessor = 6;

  Input<VeloHits> velo_hits;
  Input<VeloTracks> velo_tracks;
  Input<VeloTrackHits> velo_track_hits;
  OptionalInput<UtHits> ut_hits;
  Input<SciFiHits> scifi_hits;
  Input<LongTracks> long_tracks;
  Condition<BeamLine> beam_line;
  Condition<FitModel> model;
  Output<LongFits> long_fits;

  Parameter<float> velo_error{"velo_error", velo_hit_error, "mm", "of a VELO hit, in x and in y", 0.001F, 1};
  Parameter<float> ut_error_scale{
      "ut_error_scale", 1.1F, "", "the error of a UT hit, over its pitch / sqrt(12)", 0.1F, 100};
  Parameter<float> scifi_error{"scifi_error", 105 * um, "mm", "of a SciFi hit", 0.01F, 10};
  Parameter<float> velo_scattering{
      "velo_scattering", velo_module_scattering, "MeV", "momentum times the width of the kink at a VELO hit", 0, 100};
  Parameter<float> scattering{
      "scattering", 15 * MeV, "MeV", "the same for one radiation length of the material after the VELO", 0, 100};
  Parameter<float> energy_loss{"energy_loss", 45 * MeV, "MeV", "in one radiation length", 0, 500};
  Parameter<float> max_ut_chi2{"max_ut_chi2", 12, "",
                               "UT hits that add more than this and twice the match's chi2 are left out", 0};

  Counter failed{"long_fit_failed", "a long track's fit gave no numbers, so it kept its momentum and got a huge chi2"};

  /// What the pattern recognition knew, and a chi2 that passes no cut.
  BLAU_DEVICE static void give_up(const LongTrack& track, LongFit& fit) {
    constexpr float huge_chi2 = 1e6;
    fit.q_over_p = track.q_over_p;
    fit.q_over_p_error = 1 / momentum_from(track.q_over_p);
    fit.scifi_chi2 = fit.ut_chi2 = 0;
    fit.match_chi2 = huge_chi2;
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto in_velo = velo_hits.of(group);
    const auto segments = velo_tracks.of(group);
    const auto segment_hits = velo_track_hits.of(group);
    const auto in_ut = ut_hits.of(group);
    const auto in_scifi = scifi_hits.of(group);
    const auto tracks = long_tracks.of(group);
    const auto fits = long_fits.claim(group, tracks.size());
    if (!fits) return;
    const LongTrackFitter::Settings settings{velo_scattering, scattering,  ut_error_scale,
                                             scifi_error,     max_ut_chi2, energy_loss};
    using Ends = LongTrackFitter::VeloEnds;
    const auto fit_velo = [&](uint32_t index, Ends& ends) {
      const LongTrack track = tracks[index];
      const VeloTrackFit velo(in_velo, segment_hits, segments[track.velo_track], *beam_line, velo_error);
      ends = LongTrackFitter(*model, settings, track).fit_velo(velo);
    };
    const auto fit_rest = [&](uint32_t index, Ends& ends) {
      ends.at_beam = LongTrackFitter(*model, settings, tracks[index]).fit(ends, in_ut, in_scifi);
    };
    group.for_each_in_stages(Type<Ends>{}, tracks.size(), fit_velo, InLanes{fit_rest}, [&](uint32_t index, Ends& ends) {
      LongFit& fit = ends.at_beam;
      if (!is_finite(fit.q_over_p + fit.q_over_p_error + fit.chi2()) || fit.q_over_p_error == 0) {
        failed.raise(group);
        give_up(tracks[index], fit);
      }
      fits.set(index, fit);
    });
  }
};

}  // namespace blau
