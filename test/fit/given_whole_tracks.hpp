#pragma once

#include "device/event/tracks.hpp"
#include "device/scifi/scifi_hits.hpp"
#include "device/ut/ut_hits.hpp"
#include "device/velo/velo_hits.hpp"
#include "stream/algorithm.hpp"

namespace blau {

/// Long tracks with their hits. Track i has VELO track i, and the i-th set of hits in each tracker.
struct GivenWholeTracks {
  static constexpr const char* name = "given_whole_tracks";
  static constexpr uint32_t in_velo = 6, in_ut = 4, in_scifi = 12;

  struct Track {
    LongTrack found;
    std::array<VeloHit, in_velo> velo;
    std::array<UtHit, in_ut> ut;
    std::array<SciFiHit, in_scifi> scifi;
  };

  std::array<Track, 1000> tracks;
  uint32_t count;
};

struct GiveWholeTracks : Algorithm {
  static constexpr const char* name = "give_whole_tracks";
  static constexpr const char* purpose = "Gives every event the long tracks that a test has made";

  Condition<GivenWholeTracks> given;
  Output<VeloHits> velo_hits;
  Output<VeloTrackHits> velo_track_hits;
  Output<VeloTracks> velo_tracks;
  Output<UtHits> ut_hits;
  Output<SciFiHits> scifi_hits;
  Output<LongTracks> long_tracks;

  BLAU_DEVICE void fill(auto& group, const auto& table, uint32_t per_track, auto&& row_of) const {
    const auto rows = table.claim(group, per_track * given->count);
    if (!rows) return;
    group.for_each(rows.size(), [&](uint32_t row) { rows.set(row, row_of(row / per_track, row % per_track)); });
  }

  BLAU_DEVICE void run(auto& group) const {
    using Given = GivenWholeTracks;
    const auto& tracks = given->tracks;
    fill(group, velo_hits, Given::in_velo, [&](uint32_t track, uint32_t hit) { return tracks[track].velo[hit]; });
    fill(group, velo_track_hits, Given::in_velo,
         [](uint32_t track, uint32_t hit) { return Given::in_velo * track + hit; });
    fill(group, velo_tracks, 1,
         [](uint32_t track, uint32_t /*hit*/) { return VeloTrack{Given::in_velo * track, Given::in_velo}; });
    fill(group, ut_hits, Given::in_ut, [&](uint32_t track, uint32_t hit) { return tracks[track].ut[hit]; });
    fill(group, scifi_hits, Given::in_scifi, [&](uint32_t track, uint32_t hit) { return tracks[track].scifi[hit]; });
    fill(group, long_tracks, 1, [&](uint32_t track, uint32_t /*hit*/) { return tracks[track].found; });
  }
};

}  // namespace blau
