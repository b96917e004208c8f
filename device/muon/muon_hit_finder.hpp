#pragma once

// A track is continued in a straight line, and takes the nearest hit of each station within a window that follows from
// its scattering (muon_path.hpp).
//
// M2 has two thirds of the hits, so it is searched last, by the few tracks that have a hit beyond it. Tracks announce
// themselves to the sectors that they can reach, 32 at a time, and each hit then tries the tracks of its sector. That
// keeps more threads busy than a few tracks that each try many hits.

#include "device/event/momentum.hpp"
#include "device/muon/muon_hits.hpp"
#include "device/muon/muon_path.hpp"
#include "device/muon/muon_search.hpp"
#include "stream/algorithm.hpp"
#include "stream/atomic.hpp"

namespace blau {

/// The hits within the windows of an event's long tracks.
struct NearMuonHits {
  /// A hit's index in the low half, under the leading bits of its squared distance from the track.
  using HitKey = uint32_t;
  static constexpr HitKey nothing_near = ~0U, index_bits = 0xFFFF;
  static_assert(MuonHits::info.max_rows <= index_bits);

  /// For each track, one for each station.
  Span<HitKey> nearest;
  /// The tracks that may still be muons.
  Span<uint16_t> hopeful;
  /// For each track, the number of hits within its windows: M2's in the low half, and the others' in the high half.
  Span<uint32_t> hits_near;

  BLAU_DEVICE static NearMuonHits in(Scratch& scratch, uint32_t tracks) {
    return {scratch.take<HitKey>(MuonGeometry::station_count * tracks), scratch.take<uint16_t>(tracks),
            scratch.take<uint32_t>(tracks)};
  }

  BLAU_DEVICE static HitKey key_of(uint32_t hit, float squared_distance) {
    return (bit_cast<HitKey>(squared_distance) & ~index_bits) | hit;
  }

  BLAU_DEVICE HitKey& key(uint32_t track, uint32_t station) const {
    return nearest[MuonGeometry::station_count * track + station];
  }
  BLAU_DEVICE bool has_hit(uint32_t track, uint32_t station) const { return key(track, station) != nothing_near; }
  BLAU_DEVICE uint32_t hit(uint32_t track, uint32_t station) const { return key(track, station) & index_bits; }
};

struct MuonHitFinder {
  Input<LongTracks> long_tracks;
  Input<MuonHits> muon_hits;
  Input<MuonHitIndex> muon_hit_index;
  Condition<MuonSearch> search;

  Parameter<float> window{"window", 4.5F, "", "how far a hit's edge may be from the track, in widths of its scattering",
                          0,        100};

  enum Station : uint32_t { m2, m3, m4, m5, stations };

  /// What a muon needs to reach M3.
  static constexpr float least_momentum = 3 * GeV;
  static constexpr uint32_t sectors_per_station = MuonGeometry::region_count * MuonGeometry::quarter_count;
  static constexpr uint32_t tracks_per_party = 32;

  /// A track, continued back to z = 0.
  struct alignas(16) Line {
    float x0, y0, tx, ty;

    BLAU_DEVICE float x_at(float z) const { return fma(tx, z, x0); }
    BLAU_DEVICE float y_at(float z) const { return fma(ty, z, y0); }
  };

  /// The tracks that search together. Each has a bit in the masks of `reaching`.
  struct Party {
    std::array<Line, tracks_per_party> lines;
    std::array<std::array<float, tracks_per_party>, stations> squared_windows;
    std::array<uint32_t, MuonGeometry::sector_count> reaching;
  };

  /// Sets a member's bit in the sectors of a station that may have a hit within `radius` of it.
  BLAU_DEVICE void announce(uint32_t member, const Line& line, uint32_t station, float radius, Party& party) const {
    const MuonStationSearch& plane = search->stations[station];
    const float x = line.x_at(plane.z), x_reach = fma(abs(line.tx), plane.half_depth, radius);
    const float y = line.y_at(plane.z), y_reach = fma(abs(line.ty), plane.half_depth, radius);
    BLAU_UNROLL
    for (uint32_t ring = 0; ring < MuonGeometry::region_count; ++ring) {
      const MuonRegionSearch& region = plane.regions[ring];
      if (abs(x) + x_reach < region.hole.x && abs(y) + y_reach < region.hole.y) continue;
      BLAU_UNROLL
      for (uint32_t quarter = 0; quarter < MuonGeometry::quarter_count; ++quarter) {
        const MuonSectorBounds bounds = region.quarters[quarter];
        if (abs(x - bounds.x) < bounds.half_width + x_reach && abs(y - bounds.y) < bounds.half_height + y_reach) {
          const uint32_t sector = station * sectors_per_station + ring * MuonGeometry::quarter_count + quarter;
          atomic_or(party.reaching[sector], 1U << member);
        }
      }
    }
  }

  BLAU_DEVICE void join(uint32_t member, const LongTrack& track, Station first, Station end, Party& party) const {
    const TrackState& state = track.end_state;
    const Line line{state.x_at(0), state.y_at(0), state.tx, state.ty};
    party.lines[member] = line;
    MuonPath path(state.z, momentum_from(track.q_over_p));
    BLAU_NO_UNROLL
    for (uint32_t station = m2; station < end; ++station) {
      path.go_to(station, search->stations[station].z);
      if (station < first) continue;
      const float squared_window = square(*window) * path.variance();
      party.squared_windows[station][member] = squared_window;
      announce(member, line, station, sqrt(squared_window), party);
    }
  }

  BLAU_DEVICE static void offer(uint32_t index, const MuonHit& hit, const Party& party, Span<const uint16_t> members,
                                const NearMuonHits& near) {
    const uint32_t station = hit.tile.station();
    BLAU_NO_UNROLL
    for (uint32_t left = party.reaching[hit.tile.sector()]; left != 0; left &= left - 1) {
      const uint32_t member = lowest_bit(left);
      const Line line = party.lines[member];
      const float x = hit.x - line.x_at(hit.z), x_gap = max(abs(x) - hit.half_width, 0.F);
      const float y = hit.y - line.y_at(hit.z), y_gap = max(abs(y) - hit.half_height, 0.F);
      if (fma(x_gap, x_gap, y_gap * y_gap) >= party.squared_windows[station][member]) continue;
      atomic_min(near.key(members[member], station), NearMuonHits::key_of(index, fma(x, x, y * y)));
      atomic_add(near.hits_near[members[member]], station == m2 ? 1 : 1U << 16);
    }
  }

  /// Finds the nearest hits of the first `count` hopeful tracks, in the stations from `first` up to `end`.
  BLAU_DEVICE void find_nearest(auto& group, const NearMuonHits& near, uint32_t count, Station first,
                                Station end) const {
    const auto tracks = long_tracks.of(group);
    const auto hits = muon_hits.of(group);
    const auto index = muon_hit_index.of(group);
    const uint32_t first_hit = index[first * sectors_per_station], end_hit = index[end * sectors_per_station];
    Party& party = group.fixed_scratch(Type<Party>{});
    for (uint32_t done = 0; done < count; done += tracks_per_party) {
      const auto members = near.hopeful.part(done, min(count - done, uint32_t{tracks_per_party}));
      group.fill(Span<uint32_t>(party.reaching.data(), MuonGeometry::sector_count), 0);
      group.for_each(members.size(),
                     [&](uint32_t member) { join(member, tracks[members[member]], first, end, party); });
      group.for_each(end_hit - first_hit,
                     [&](uint32_t hit) { offer(first_hit + hit, hits[first_hit + hit], party, members, near); });
    }
  }

  /// Leaves the tracks that have a hit beyond M2 in `hopeful`, and returns their number.
  BLAU_DEVICE uint32_t find_hits(auto& group, const NearMuonHits& near) const {
    const auto tracks = long_tracks.of(group);
    group.fill(near.nearest, +NearMuonHits::nothing_near);
    group.fill(near.hits_near, 0);
    const uint32_t fast = group.append(
        tracks.size(), [&](uint32_t track) { return momentum_from(tracks[track].q_over_p) >= least_momentum; },
        [&](uint32_t track, uint32_t slot) { near.hopeful[slot] = track; });
    find_nearest(group, near, fast, m3, stations);
    const uint32_t left =
        group.keep_if(near.hopeful.part(0, fast), [&](uint16_t track) { return near.hits_near[track] != 0; });
    find_nearest(group, near, left, m2, m3);
    return left;
  }
};

}  // namespace blau
