#pragma once

#include "device/downstream/downstream_tracks.hpp"
#include "device/scifi/scifi_hits.hpp"
#include "device/ut/ut_hits.hpp"
#include "device/velo/velo_hits.hpp"

namespace blau {

/// Finds the LHCb IDs of the hits on an event's tracks, in a kernel or on the host. They come in order of rising z.
struct TrackIds {
  Rows<VeloHit> velo_hits;
  Rows<VeloTrack> velo_tracks;
  Rows<uint16_t> velo_track_hits;
  Rows<UtHit> ut_hits;
  Rows<SciFiHit> scifi_hits;

  BLAU_DEVICE void for_each(const VeloTrack& track, auto&& visit) const {
    for (uint32_t hit = 0; hit < track.hit_count; ++hit) visit(velo_hits[velo_track_hits[track.first_hit + hit]].id);
  }

  BLAU_DEVICE void for_each(const UtTrack& track, auto&& visit) const {
    for_each(velo_tracks[track.velo_track], visit);
    for_each_layer(track.hits, ut_hits, visit);
  }

  BLAU_DEVICE void for_each(const LongTrack& track, auto&& visit) const {
    for_each(velo_tracks[track.velo_track], visit);
    for_each_layer(track.ut_hits, ut_hits, visit);
    for_each_layer(track.scifi_hits, scifi_hits, visit);
  }

  BLAU_DEVICE void for_each(const DownstreamTrack& track, auto&& visit) const {
    for_each_layer(track.ut_hits, ut_hits, visit);
    for_each_layer(track.scifi_hits, scifi_hits, visit);
  }

  BLAU_DEVICE static void for_each_layer(const auto& indices, const auto& hits, auto&& visit) {
    BLAU_UNROLL
    for (const uint16_t index : indices) {
      if (index != no_hit) visit(hits[index].id);
    }
  }
};

}  // namespace blau
