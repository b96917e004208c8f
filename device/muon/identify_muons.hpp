#pragma once

#include "device/event/tracks.hpp"
#include "device/event/units.hpp"
#include "device/muon/muon_hits.hpp"
#include "device/muon/muon_search.hpp"
#include "stream/algorithm.hpp"
#include "stream/atomic.hpp"

namespace blau {

/// LHCb's isMuon. A track is continued in a straight line, and must have a hit near it in each station that a muon of
/// its momentum reaches:
///
///   below 3 GeV: never     3 to 6: M2 and M3     6 to 10: M2, M3, and M4 or M5     from 10: all four
///
/// The stations are searched from the back, where hits are few, so that few tracks are left for the crowded M2. The
/// tracks announce themselves to the sectors that they can reach, 32 at a time, and each hit then tries the tracks of
/// its sector. That keeps more threads busy than a few tracks that each try many hits.
struct IdentifyMuons : Algorithm {
  static constexpr const char* name = "identify_muons";
  static constexpr const char* purpose = "Tags the long tracks that have hits in the muon stations";
  static constexpr uint32_t threads = 32;
  static constexpr uint32_t scratch_bytes = 1 << 10;

  Input<LongTracks> long_tracks;
  Input<MuonHits> muon_hits;
  Input<MuonHitIndex> muon_hit_index;
  Condition<MuonSearch> search;
  Output<MuonTags> muon_tags;

  Parameter<float> window_scale{"window_scale", 1.2F, "", "scales the window around a track in every station", 0, 100};

  enum Station : uint32_t { m2, m3, m4, m5 };

  /// What a track has yet to show. Bit n asks for a hit in station n.
  enum Needs : uint8_t { nothing = 0, either_rear_station = 1 << 4, failed = 1 << 5 };

  static constexpr uint32_t sectors_per_station = MuonGeometry::region_count * MuonGeometry::quarter_count;
  static constexpr uint32_t tracks_per_party = 32;

  struct Work {
    Span<uint8_t> needs;
    /// The tracks that need a hit in the present station.
    Span<uint16_t> searching;
  };

  /// A track, continued back to z = 0.
  struct alignas(16) Line {
    float x0, y0, tx, ty;

    BLAU_DEVICE float x_at(float z) const { return fma(tx, z, x0); }
    BLAU_DEVICE float y_at(float z) const { return fma(ty, z, y0); }
  };

  /// In half-sizes of a hit.
  struct alignas(8) Window {
    float x, y;
  };

  /// The tracks that search a station together. Each has a bit in the masks.
  struct Party {
    std::array<Line, tracks_per_party> lines;
    std::array<std::array<Window, tracks_per_party>, MuonGeometry::region_count> windows;
    std::array<uint32_t, sectors_per_station> reaching;
    uint32_t found;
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

  /// Gives a member of the party its window in one region, and sets its bit in the sectors that may have a hit there.
  BLAU_DEVICE void announce(const LongTrack& track, uint32_t member, uint32_t station, uint32_t ring,
                            Party& party) const {
    const MuonRegionSearch& region = search->regions[station * MuonGeometry::region_count + ring];
    const Line line{track.end_state.x_at(0), track.end_state.y_at(0), track.end_state.tx, track.end_state.ty};
    const float momentum_in_gev = momentum_of(track) * (1 / GeV);
    const Window window{window_scale * region.x_window.at(momentum_in_gev),
                        window_scale * region.y_window.at(momentum_in_gev)};
    if (ring == 0) party.lines[member] = line;
    party.windows[ring][member] = window;

    const float x_reach = fma(window.x, region.largest.x, abs(line.tx) * region.half_depth);
    const float y_reach = fma(window.y, region.largest.y, abs(line.ty) * region.half_depth);
    BLAU_UNROLL
    for (uint32_t quarter = 0; quarter < MuonGeometry::quarter_count; ++quarter) {
      const MuonSectorBounds bounds = region.quarters[quarter];
      if (abs(line.x_at(region.z) - bounds.x) < bounds.half_width + x_reach &&
          abs(line.y_at(region.z) - bounds.y) < bounds.half_height + y_reach) {
        atomic_or(party.reaching[ring * MuonGeometry::quarter_count + quarter], 1U << member);
      }
    }
  }

  /// The mask of the members that have this hit in their window.
  BLAU_DEVICE static uint32_t members_near(const MuonHit& hit, const Party& party) {
    const auto& windows = party.windows[hit.tile.region()];
    uint32_t near = 0;
    for (uint32_t left = party.reaching[hit.tile.sector() % sectors_per_station]; left != 0; left &= left - 1) {
      const uint32_t member = lowest_bit(left);
      const Line line = party.lines[member];
      const Window window = windows[member];
      const bool near_in_x = abs(hit.x - line.x_at(hit.z)) < window.x * hit.half_width;
      const bool near_in_y = abs(hit.y - line.y_at(hit.z)) < window.y * hit.half_height;
      near |= near_in_x && near_in_y ? 1U << member : 0;
    }
    return near;
  }

  /// `members` are indices of long tracks.
  BLAU_DEVICE void search_station(auto& group, uint32_t station, Span<const uint16_t> members,
                                  Span<uint8_t> needs) const {
    const auto tracks = long_tracks.of(group);
    const auto hits = muon_hits.of(group);
    const auto index = muon_hit_index.of(group);
    const uint32_t first_hit = index[station * sectors_per_station];
    Party& party = group.fixed_scratch(Type<Party>{});
    group.fill(Span<uint32_t>(party.reaching.data(), sectors_per_station), 0);
    group.once([&] { party.found = 0; });
    group.for_each(members.size() * MuonGeometry::region_count, [&](uint32_t item) {
      const uint32_t member = item / MuonGeometry::region_count;
      announce(tracks[members[member]], member, station, item % MuonGeometry::region_count, party);
    });
    group.for_each(index[(station + 1) * sectors_per_station] - first_hit, [&](uint32_t hit) {
      const uint32_t near = members_near(hits[first_hit + hit], party);
      if (near != 0) atomic_or(party.found, near);
    });
    group.for_each(members.size(), [&](uint32_t member) {
      needs[members[member]] = needs_after(needs[members[member]], station, (party.found >> member & 1) != 0);
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto tracks = long_tracks.of(group);
    const bool has_hits = muon_hits.of(group).size() > 0;
    const auto tags = muon_tags.claim(group, tracks.size());
    if (!tags) return;
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint8_t>(tracks.size()), scratch.take<uint16_t>(tracks.size())};
    };
    group.with_scratch(layout, [&](const auto& work) {
      group.for_each(tracks.size(), [&](uint32_t track) {
        work.needs[track] = has_hits ? needs_at(momentum_of(tracks[track])) : uint8_t{failed};
      });
      BLAU_NO_UNROLL
      for (uint32_t station = MuonGeometry::station_count; station-- > 0;) {
        const uint32_t count = group.append(
            tracks.size(), [&](uint32_t track) { return bit_field(work.needs[track], station, 1) != 0; },
            [&](uint32_t track, uint32_t slot) { work.searching[slot] = track; });
        for (uint32_t first = 0; first < count; first += tracks_per_party) {
          search_station(group, station, work.searching.part(first, min(count - first, uint32_t{tracks_per_party})),
                         work.needs);
        }
      }
      group.for_each(tracks.size(), [&](uint32_t track) { tags.set(track, work.needs[track] == nothing ? 1 : 0); });
    });
  }
};

}  // namespace blau
