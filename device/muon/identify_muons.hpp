#pragma once

// A track is continued in a straight line, and takes the nearest hit of each station within a window that follows from
// its scattering (muon_path.hpp). If it has 3 GeV and any hit beyond M2, a network (muon_network.hpp) says whether it
// is a muon.
//
// M2 has two thirds of the hits, so it is searched last, by the few tracks that are left. Tracks announce themselves to
// the sectors that they can reach, 32 at a time, and each hit then tries the tracks of its sector. That keeps more
// threads busy than a few tracks that each try many hits.

#include "device/ecal/showers.hpp"
#include "device/event/momentum.hpp"
#include "device/muon/muon_network.hpp"
#include "stream/algorithm.hpp"
#include "stream/atomic.hpp"

namespace blau {

struct IdentifyMuons : Algorithm {
  static constexpr const char* name = "identify_muons";
  static constexpr const char* purpose = "Tags the long tracks that have a line of hits in the muon stations";
  static constexpr uint32_t threads = 32;
  static constexpr uint32_t scratch_bytes = 4 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 32;

  Input<LongTracks> long_tracks;
  Input<MuonHits> muon_hits;
  Input<MuonHitIndex> muon_hit_index;
  OptionalInput<EcalMatches> ecal_matches;
  Condition<MuonSearch> search;
  Condition<MuonNetwork> network;
  Output<MuonCandidates> muon_candidates;
  Output<MuonProbabilities> muon_probabilities;
  Output<MuonTags> muon_tags;

  Parameter<float> window{"window", 4.5F, "", "how far a hit's edge may be from the track, in widths of its scattering",
                          0,        100};
  Parameter<float> min_probability{"min_probability", 0.1F, "", "the network's output must exceed it for a muon", 0, 1};
  Parameter<float> max_chi2{"max_chi2", 100, "", "of a muon's hits, per degree of freedom", 0};

  enum Station : uint32_t { m2, m3, m4, m5, stations };

  /// What a muon needs to reach M3.
  static constexpr float least_momentum = 3 * GeV;
  /// Of every station and region.
  static constexpr float width_over_height = 1.2F;
  static constexpr uint32_t sectors_per_station = MuonGeometry::region_count * MuonGeometry::quarter_count;
  static constexpr uint32_t tracks_per_party = 32;

  /// A hit's index in the low half, under the leading bits of its squared distance from the track.
  using HitKey = uint32_t;
  static constexpr HitKey nothing_near = ~0U, index_bits = 0xFFFF;
  static_assert(MuonHits::info.max_rows <= index_bits);

  struct Work {
    /// By `stations * track + station`.
    Span<HitKey> nearest;
    /// The tracks that may still be muons.
    Span<uint16_t> hopeful;
    /// For each track, the number of hits within its windows: M2's in the low half, and the others' in the high half.
    Span<uint32_t> hits_near;
    /// For each hit from `first_later_hit` on, which begins M3, the least misfit of the tracks that have taken it.
    Span<uint32_t> best_misfits;
    uint32_t first_later_hit;

    BLAU_DEVICE HitKey& key(uint32_t track, uint32_t station) const { return nearest[stations * track + station]; }
    BLAU_DEVICE bool has_hit(uint32_t track, uint32_t station) const { return key(track, station) != nothing_near; }
    BLAU_DEVICE uint32_t hit(uint32_t track, uint32_t station) const { return key(track, station) & index_bits; }
    BLAU_DEVICE uint32_t& best_misfit(uint32_t track, uint32_t station) const {
      return best_misfits[hit(track, station) - first_later_hit];
    }
  };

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
                                const Work& work) {
    const uint32_t station = hit.tile.station();
    BLAU_NO_UNROLL
    for (uint32_t left = party.reaching[hit.tile.sector()]; left != 0; left &= left - 1) {
      const uint32_t member = lowest_bit(left);
      const Line line = party.lines[member];
      const float x = hit.x - line.x_at(hit.z), x_gap = max(abs(x) - hit.half_width, 0.F);
      const float y = hit.y - line.y_at(hit.z), y_gap = max(abs(y) - hit.half_height, 0.F);
      if (fma(x_gap, x_gap, y_gap * y_gap) >= party.squared_windows[station][member]) continue;
      atomic_min(work.key(members[member], station), (bit_cast<HitKey>(fma(x, x, y * y)) & ~index_bits) | index);
      atomic_add(work.hits_near[members[member]], station == m2 ? 1 : 1U << 16);
    }
  }

  /// Finds the nearest hits of the first `count` hopeful tracks, in the stations from `first` up to `end`.
  BLAU_DEVICE void find_nearest(auto& group, const Work& work, uint32_t count, Station first, Station end) const {
    const auto tracks = long_tracks.of(group);
    const auto hits = muon_hits.of(group);
    const auto index = muon_hit_index.of(group);
    const uint32_t first_hit = index[first * sectors_per_station], end_hit = index[end * sectors_per_station];
    Party& party = group.fixed_scratch(Type<Party>{});
    for (uint32_t done = 0; done < count; done += tracks_per_party) {
      const auto members = work.hopeful.part(done, min(count - done, uint32_t{tracks_per_party}));
      group.fill(Span<uint32_t>(party.reaching.data(), MuonGeometry::sector_count), 0);
      group.for_each(members.size(),
                     [&](uint32_t member) { join(member, tracks[members[member]], first, end, party); });
      group.for_each(end_hit - first_hit,
                     [&](uint32_t hit) { offer(first_hit + hit, hits[first_hit + hit], party, members, work); });
    }
  }

  /// Fills in what follows from the track's own hits.
  BLAU_DEVICE void follow(const Work& work, const TrackState& line, const Rows<MuonHit>& hits,
                          MuonCandidate& candidate) const {
    MuonPath x_path(line.z, candidate.momentum), y_path = x_path;
    MuonPath kinked_x_path = MuonPath::after_kink(search->stations[m2].z, candidate.momentum),
             kinked_y_path = kinked_x_path;
    BLAU_UNROLL
    for (uint32_t station = m2; station < stations; ++station) {
      const float z = search->stations[station].z;
      x_path.go_to(station, z);
      y_path.go_to(station, z);
      kinked_x_path.go_to(station, z);
      kinked_y_path.go_to(station, z);
      candidate.chi2s[station] = -1;
      if (!work.has_hit(candidate.track, station)) continue;
      const MuonHit hit = hits[work.hit(candidate.track, station)];
      const float x = hit.x - line.x_at(hit.z), y = hit.y - line.y_at(hit.z);
      candidate.chi2s[station] = x_path.add(x, hit.half_width) + y_path.add(y, hit.half_height);
      ++candidate.hits;
      candidate.uncrossed_hits += hit.uncrossed;
      // The nearest hit in M2 is too often background for a path that can go anywhere.
      if (station == m2) continue;
      candidate.kinked_chi2 += kinked_x_path.add(x, hit.half_width) + kinked_y_path.add(y, hit.half_height);
    }
  }

  /// All but its contested hits.
  BLAU_DEVICE MuonCandidate describe(auto& group, const Work& work, uint32_t index) const {
    const LongTrack track = long_tracks.of(group)[index];
    const auto showers = ecal_matches.of(group);
    MuonCandidate candidate{.track = index, .momentum = momentum_from(track.q_over_p)};
    const MuonStationSearch& plane = search->stations[m3];
    const MuonHalfSize hole = plane.regions[0].hole;
    const float x = abs(track.end_state.x_at(plane.z)), y = abs(track.end_state.y_at(plane.z));
    MuonPath path(track.end_state.z, candidate.momentum);
    path.go_to(m2, search->stations[m2].z);
    path.go_to(m3, plane.z);
    candidate.radius = max(x, width_over_height * y);
    candidate.beyond_hole = max(x - hole.x, y - hole.y) / sqrt(path.variance());
    follow(work, track.end_state, muon_hits.of(group), candidate);
    candidate.hits_near_in_m2 = bit_field(work.hits_near[index], 0, 16);
    candidate.hits_near_later = bit_field(work.hits_near[index], 16, 16);
    if (index < showers.size()) candidate.ecal_energy = showers[index].e_over_p * candidate.momentum;
    return candidate;
  }

  /// Minus twice the logarithm of the odds that its hits are no chance, roughly, as a key. A hit is the less likely to
  /// be chance the faster the track is, since its window is then smaller.
  BLAU_DEVICE static uint32_t misfit(const MuonCandidate& candidate) {
    constexpr float even_odds = 0.5F * GeV;
    return ordered_bits(candidate.chi2() -
                        4 * static_cast<float>(candidate.hits) * log(candidate.momentum / even_odds));
  }

  /// Calls visit(best misfit) for each of its hits from M3 on.
  BLAU_DEVICE static void for_each_later_hit(const Work& work, uint32_t track, auto&& visit) {
    BLAU_UNROLL
    for (uint32_t station = m3; station < stations; ++station) {
      if (work.has_hit(track, station)) visit(work.best_misfit(track, station));
    }
  }

  /// Leaves the tracks that have a hit beyond M2 in `hopeful`, and returns their number.
  BLAU_DEVICE uint32_t find_hits(auto& group, const Work& work) const {
    const auto tracks = long_tracks.of(group);
    group.fill(work.nearest, +nothing_near);
    group.fill(work.hits_near, 0);
    const uint32_t fast = group.append(
        tracks.size(), [&](uint32_t track) { return momentum_from(tracks[track].q_over_p) >= least_momentum; },
        [&](uint32_t track, uint32_t slot) { work.hopeful[slot] = track; });
    find_nearest(group, work, fast, m3, stations);
    const uint32_t left =
        group.keep_if(work.hopeful.part(0, fast), [&](uint16_t track) { return work.hits_near[track] != 0; });
    find_nearest(group, work, left, m2, m3);
    return left;
  }

  BLAU_DEVICE void judge(auto& group, const Work& work, const auto& probabilities, const auto& tags) const {
    const auto candidates = muon_candidates.claim(group, find_hits(group, work));
    if (!candidates) return;
    group.fill(work.best_misfits, ~0U);
    group.for_each(candidates.size(), [&](uint32_t row) {
      const MuonCandidate candidate = describe(group, work, work.hopeful[row]);
      const uint32_t own = misfit(candidate);
      for_each_later_hit(work, candidate.track, [&](uint32_t& best) { atomic_min(best, own); });
      candidates.set(row, candidate);
    });
    group.for_each(candidates.size(), [&](uint32_t row) {
      MuonCandidate candidate = candidates[row];
      const uint32_t own = misfit(candidate);
      for_each_later_hit(work, candidate.track, [&](uint32_t best) { candidate.contested_hits += best < own ? 1 : 0; });
      candidates.set(row, candidate);
      const float probability = network->evaluate(candidate.inputs());
      const bool fits = candidate.chi2() < max_chi2 * static_cast<float>(2 * candidate.hits);
      probabilities.set(candidate.track, probability);
      tags.set(candidate.track, probability > min_probability && fits ? 1 : 0);
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const uint32_t tracks = long_tracks.of(group).size(), hits = muon_hits.of(group).size();
    group.prefetch(muon_hits.of(group));
    const auto tags = muon_tags.claim(group, tracks);
    if (!tags) return;
    const auto probabilities = muon_probabilities.claim(group, tracks);
    if (!probabilities) return;
    group.for_each(tracks, [&](uint32_t track) {
      tags.set(track, 0);
      probabilities.set(track, 0);
    });
    if (hits == 0) return;
    const uint32_t hits_in_m2 = muon_hit_index.of(group)[m3 * sectors_per_station];
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<HitKey>(stations * tracks), scratch.take<uint16_t>(tracks),
                  scratch.take<uint32_t>(tracks), scratch.take<uint32_t>(hits - hits_in_m2), hits_in_m2};
    };
    group.with_scratch(layout, [&](const auto& work) { judge(group, work, probabilities, tags); });
  }
};

}  // namespace blau
