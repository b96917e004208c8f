#pragma once

#include "device/event/tracks.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct GivenLongTracks {
  static constexpr const char* name = "given_long_tracks";

  std::array<LongTrack, 1500> tracks;
  uint32_t count;
};

struct GiveLongTracks : Algorithm {
  static constexpr const char* name = "give_long_tracks";
  static constexpr const char* purpose = "Gives every event the long tracks that a test has made";

  Condition<GivenLongTracks> given;
  Output<LongTracks> long_tracks;

  BLAU_DEVICE void run(auto& group) const {
    const auto rows = long_tracks.claim(group, given->count);
    if (!rows) return;
    group.for_each(rows.size(), [&](uint32_t track) { rows.set(track, given->tracks[track]); });
  }
};

}  // namespace blau
