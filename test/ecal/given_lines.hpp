#pragma once

#include "device/event/tracks.hpp"
#include "stream/algorithm.hpp"

namespace blau {

/// A long track, with the VELO track of the same row.
struct GivenTrack {
  TrackState before_magnet, after_magnet;
  float p;
  uint32_t is_backward;
};

struct GivenLines {
  static constexpr const char* name = "given_lines";

  std::array<GivenTrack, 16> tracks;
  uint32_t count;
};

struct GiveLines : Algorithm {
  static constexpr const char* name = "give_lines";
  static constexpr const char* purpose = "Gives every event the tracks that a test has made";

  Condition<GivenLines> given;
  Output<VeloEndStates> end_states;
  Output<VeloBeamStates> beam_states;
  Output<LongTracks> long_tracks;

  BLAU_DEVICE void run(auto& group) const {
    const auto ends = end_states.claim(group, given->count);
    const auto beams = beam_states.claim(group, given->count);
    const auto tracks = long_tracks.claim(group, given->count);
    if (!ends || !beams || !tracks) return;
    group.for_each(given->count, [&](uint32_t row) {
      const GivenTrack& track = given->tracks[row];
      ends.set(row, track.before_magnet);
      beams.set(row, {.state = track.before_magnet, .is_backward = track.is_backward});
      tracks.set(row, {.velo_track = row, .q_over_p = 1 / track.p, .end_state = track.after_magnet});
    });
  }
};

}  // namespace blau
