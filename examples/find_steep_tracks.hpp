#pragma once

#include "device/event/tracks.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct SteepTracks : Table<uint32_t> {
  static constexpr TableInfo info{.name = "steep_tracks", .typical_rows = 100, .max_rows = max_velo_tracks};
};

struct FindSteepTracks : Algorithm {
  static constexpr const char* name = "find_steep_tracks";
  static constexpr const char* purpose = "Lists the VELO tracks that are far from parallel to the beam";

  Input<VeloEndStates> end_states;
  Output<SteepTracks> steep_tracks;
  Parameter<float> min_slope{"min_slope", 0.3F, "rad", "the smallest slope that counts as steep", 0, 10};

  BLAU_DEVICE void run(auto& group) const {
    const auto states = end_states.of(group);
    const auto is_steep = [&](uint32_t track) {
      return square(states[track].tx) + square(states[track].ty) > square(*min_slope);
    };
    const auto steep = steep_tracks.claim(group, group.count(states.size(), is_steep));
    if (!steep) return;
    group.append(states.size(), is_steep, [&](uint32_t track, uint32_t slot) { steep.set(slot, track); });
  }
};

}  // namespace blau
