#pragma once

#include "device/event/tracks.hpp"
#include "device/event/units.hpp"
#include "device/muon/muon_hits.hpp"
#include "device/muon/muon_search.hpp"
#include "stream/algorithm.hpp"

namespace blau {

/// LHCb's isMuon. A track is continued in a straight line, and must have a hit near it in each station that a muon of
/// its momentum reaches:
///
///   below 3 GeV: never     3 to 6: M2 and M3     6 to 10: M2, M3, and M4 or M5     from 10: all four
///
/// The stations are searched from the back, where hits are few, so that few tracks are left for the crowded M2.
struct IdentifyMuons : Algorithm {
  static constexpr const char* name = "identify_muons";
  static constexpr const char* purpose = "Tags the long tracks that have hits in the muon stations";
  static constexpr uint32_t threads = 32;
  static constexpr uint32_t scratch_bytes = 2 << 10;

  Input<LongTracks> long_tracks;
  Input<MuonHits> muon_hits;
  Input<MuonHitIndex> muon_hit_index;
  Condition<MuonSearch> search;
  Output<MuonTags> muon_tags;

  Parameter<float> window_scale{"window_scale", 1.2F, "", "scales the window around a track in every station", 0, 100};

  enum Station : uint32_t { m2, m3, m4, m5 };

  /// What a track has yet to show. Bit n asks for a hit in station n.
  enum Needs : uint8_t { nothing = 0, either_rear_station = 1 << 4, failed = 1 << 5 };

  struct Work {
    Span<uint8_t> needs;
    Span<uint16_t> searching;
  };

  BLAU_DEVICE static float momentum_of(const LongTrack& track) { return 1 / abs(track.q_over_p); }

  BLAU_DEVICE static uint8_t needs_at(float momentum) {
    constexpr uint8_t front = 1 << m2 | 1 << m3;
    if (momentum >= 10 * GeV) return front | 1 << m4 | 1 << m5;
    if (momentum >= 6 * GeV) return front | 1 << m4 | 1 << m5 | either_rear_station;
    return momentum >= 3 * GeV ? front : uint8_t{failed};
  }

  BLAU_DEVICE static uint8_t needs_after(uint8_t needs, uint32_t station, bool found) {
    const uint8_t others = needs & ~(1 << station | either_rear_station);
    if ((needs & either_rear_station) != 0) return found ? others & ~(1 << m4) : others;
    return found ? others : uint8_t{failed};
  }

  /// A bit for each quarter of the region that may have a hit in the window.
  BLAU_DEVICE static uint32_t quarters_in_reach(const MuonRegionSearch& region, const TrackState& state, float x_window,
                                                float y_window) {
    const float x = state.x_at(region.z);
    const float y = state.y_at(region.z);
    const float x_reach = fma(x_window, region.largest.x, abs(state.tx) * region.half_depth);
    const float y_reach = fma(y_window, region.largest.y, abs(state.ty) * region.half_depth);
    uint32_t quarters = 0;
    BLAU_UNROLL
    for (uint32_t quarter = 0; quarter < MuonGeometry::quarter_count; ++quarter) {
      const MuonSectorBounds bounds = region.quarters[quarter];
      const bool near =
          abs(x - bounds.x) < bounds.half_width + x_reach && abs(y - bounds.y) < bounds.half_height + y_reach;
      quarters |= near ? 1U << quarter : 0;
    }
    return quarters;
  }

  BLAU_DEVICE bool has_hit(const LongTrack& track, uint32_t station, const Rows<MuonHit>& hits,
                           const Rows<uint16_t>& first_hit) const {
    const TrackState state = track.end_state;
    const float momentum_in_gev = momentum_of(track) * (1 / GeV);
    BLAU_NO_UNROLL
    for (uint32_t ring = 0; ring < MuonGeometry::region_count; ++ring) {
      const uint32_t number = station * MuonGeometry::region_count + ring;
      const uint32_t first_sector = number * MuonGeometry::quarter_count;
      if (first_hit[first_sector] == first_hit[first_sector + MuonGeometry::quarter_count]) continue;
      const MuonRegionSearch& region = search->regions[number];
      const float x_window = window_scale * region.x_window.at(momentum_in_gev);
      const float y_window = window_scale * region.y_window.at(momentum_in_gev);
      for (uint32_t left = quarters_in_reach(region, state, x_window, y_window); left != 0; left &= left - 1) {
        const uint32_t sector = first_sector + lowest_bit(left);
        const uint32_t end = first_hit[sector + 1];
        BLAU_NO_UNROLL
        for (uint32_t row = first_hit[sector]; row < end; ++row) {
          const MuonHit hit = hits[row];
          const bool near_in_x = abs(hit.x - state.x_at(hit.z)) < x_window * hit.half_width;
          const bool near_in_y = abs(hit.y - state.y_at(hit.z)) < y_window * hit.half_height;
          if (near_in_x && near_in_y) return true;
        }
      }
    }
    return false;
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto tracks = long_tracks.of(group);
    const auto hits = muon_hits.of(group);
    const auto first_hit = muon_hit_index.of(group);
    const auto tags = muon_tags.claim(group, tracks.size());
    if (!tags) return;
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint8_t>(tracks.size()), scratch.take<uint16_t>(tracks.size())};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.for_each(tracks.size(), [&](uint32_t track) {
        work.needs[track] = hits.size() == 0 ? uint8_t{failed} : needs_at(momentum_of(tracks[track]));
      });
      BLAU_NO_UNROLL
      for (uint32_t station = MuonGeometry::station_count; station-- > 0;) {
        const uint32_t count = group.append(
            tracks.size(), [&](uint32_t track) { return bit_field(work.needs[track], station, 1) != 0; },
            [&](uint32_t track, uint32_t slot) { work.searching[slot] = track; });
        group.for_each(count, [&](uint32_t slot) {
          const uint32_t track = work.searching[slot];
          work.needs[track] = needs_after(work.needs[track], station, has_hit(tracks[track], station, hits, first_hit));
        });
      }
      group.for_each(tracks.size(), [&](uint32_t track) { tags.set(track, work.needs[track] == nothing ? 1 : 0); });
    });
  }
};

}  // namespace blau
