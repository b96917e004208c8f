#pragma once

#include "device/fit/long_track_fit.hpp"

namespace blau {

/// What the pattern recognition would have found. The hits of a track are consecutive.
struct GivenEvent {
  static constexpr const char* name = "given_event";
  static constexpr uint32_t room_for_tracks = 2500;

  struct Track {
    VeloTrack hits;
    float q_over_p;
    bool is_muon;
  };

  std::array<VeloHit, 20000> hits;
  /// The long ones come first.
  std::array<Track, room_for_tracks> tracks;
  uint32_t hit_count, track_count, long_track_count;
};

struct GiveEvent : Algorithm {
  static constexpr const char* name = "give_event";
  static constexpr const char* purpose = "Gives every event the tracks that a test has made";

  Condition<GivenEvent> given;
  Output<VeloHits> velo_hits;
  Output<VeloTrackHits> velo_track_hits;
  Output<VeloTracks> velo_tracks;
  Output<LongTracks> long_tracks;
  Output<MuonTags> muon_tags;

  BLAU_DEVICE static bool fill(auto& group, const auto& table, uint32_t size, auto&& row_of) {
    const auto rows = table.claim(group, size);
    if (rows) group.for_each(size, [&](uint32_t index) { rows.set(index, row_of(index)); });
    return static_cast<bool>(rows);
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto& tracks = given->tracks;
    const auto long_track = [&](uint32_t track) {
      return LongTrack{.velo_track = track, .q_over_p = tracks[track].q_over_p};
    };
    if (!fill(group, velo_hits, given->hit_count, [&](uint32_t hit) { return given->hits[hit]; })) return;
    if (!fill(group, velo_track_hits, given->hit_count, [](uint32_t hit) { return hit; })) return;
    if (!fill(group, velo_tracks, given->track_count, [&](uint32_t track) { return tracks[track].hits; })) return;
    if (!fill(group, long_tracks, given->long_track_count, long_track)) return;
    fill(group, muon_tags, given->long_track_count, [&](uint32_t track) { return tracks[track].is_muon; });
  }
};

struct FitGivenTracks : Algorithm {
  static constexpr const char* name = "fit_given_tracks";
  static constexpr const char* purpose = "Fits long tracks in the VELO alone, with the momenta that they were given";

  Input<VeloHits> velo_hits;
  Input<VeloTracks> velo_tracks;
  Input<VeloTrackHits> velo_track_hits;
  Input<LongTracks> long_tracks;
  Condition<BeamLine> beam_line;
  Output<LongFits> long_fits;

  BLAU_DEVICE void run(auto& group) const {
    const auto hits = velo_hits.of(group);
    const auto segments = velo_tracks.of(group);
    const auto segment_hits = velo_track_hits.of(group);
    const auto tracks = long_tracks.of(group);
    GiveEvent::fill(group, long_fits, tracks.size(), [&](uint32_t track) {
      const VeloTrackFit velo(hits, segment_hits, segments[track], *beam_line, velo_hit_error);
      const float q_over_p = tracks[track].q_over_p;
      return fit_towards_beam(velo, {}, q_over_p,
                              kink_variance(velo_module_scattering, square(q_over_p), velo.slope_squared()));
    });
  }
};

}  // namespace blau
