#pragma once

// A long track of 3 GeV or more with any hit near it beyond M2 (muon_hit_finder.hpp) is a candidate, and a network
// (muon_network.hpp) says whether it is a muon.

#include "device/ecal/showers.hpp"
#include "device/muon/muon_hit_finder.hpp"
#include "device/muon/muon_network.hpp"
#include "device/network/odds.hpp"

namespace blau {

struct IdentifyMuons : Algorithm {
  static constexpr const char* name = "identify_muons";
  static constexpr const char* purpose = "Tags the long tracks that have a line of hits in the muon stations";
  static constexpr uint32_t threads = 32;
  static constexpr uint32_t scratch_bytes = 4 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 32;

  MuonHitFinder finder;
  OptionalInput<EcalMatches> ecal_matches;
  Condition<MuonNetwork> network;
  Output<MuonCandidates> muon_candidates;
  Output<MuonProbabilities> muon_probabilities;
  Output<MuonTags> muon_tags;

  Parameter<float> min_probability{
      "min_probability", 0.26F, "", "the network's output must exceed it for a muon", 0, 1};
  Parameter<float> max_chi2{"max_chi2", 100, "", "of a muon's hits, per degree of freedom", 0};

  static constexpr uint32_t m2 = MuonHitFinder::m2, m3 = MuonHitFinder::m3, stations = MuonHitFinder::stations;
  /// Of every station and region.
  static constexpr float width_over_height = 1.2F;
  /// M2 has most of an event's hits. If it has none and the other stations have this many, it is taken to be dead.
  static constexpr uint32_t hits_to_tell_dead_m2 = 40;
  /// The network has learnt that few muons lack a hit in M2. This gives about the usual share of false muons.
  static constexpr float odds_with_dead_m2 = 6;

  struct Work : NearMuonHits {
    /// For each hit from `first_later_hit` on, which begins M3, the least misfit of the tracks that have taken it.
    Span<uint32_t> best_misfits;
    uint32_t first_later_hit;

    BLAU_DEVICE bool is_m2_dead() const { return first_later_hit == 0 && best_misfits.size() >= hits_to_tell_dead_m2; }

    BLAU_DEVICE uint32_t& best_misfit(uint32_t track, uint32_t station) const {
      return best_misfits[hit(track, station) - first_later_hit];
    }
  };

  /// Fills in what follows from the track's own hits.
  BLAU_DEVICE void follow(const Work& work, const TrackState& line, const Rows<MuonHit>& hits,
                          MuonCandidate& candidate) const {
    MuonPath x_path(line.z, candidate.momentum), y_path = x_path;
    MuonPath kinked_x_path = MuonPath::after_kink(finder.search->stations[m2].z, candidate.momentum),
             kinked_y_path = kinked_x_path;
    BLAU_UNROLL
    for (uint32_t station = m2; station < stations; ++station) {
      const float z = finder.search->stations[station].z;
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
    const LongTrack track = finder.long_tracks.of(group)[index];
    const auto showers = ecal_matches.of(group);
    MuonCandidate candidate{.track = index, .momentum = momentum_from(track.q_over_p), .track_score = track.score};
    const MuonStationSearch& plane = finder.search->stations[m3];
    const MuonHalfSize hole = plane.regions[0].hole;
    const float x = abs(track.end_state.x_at(plane.z)), y = abs(track.end_state.y_at(plane.z));
    MuonPath path(track.end_state.z, candidate.momentum);
    path.go_to(m2, finder.search->stations[m2].z);
    path.go_to(m3, plane.z);
    candidate.radius = max(x, width_over_height * y);
    candidate.beyond_hole = max(x - hole.x, y - hole.y) / sqrt(path.variance());
    follow(work, track.end_state, finder.muon_hits.of(group), candidate);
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

  BLAU_DEVICE void judge(auto& group, const Work& work, const auto& probabilities, const auto& tags) const {
    const auto candidates = muon_candidates.claim(group, finder.find_hits(group, work));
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
    });
    const auto rate = [&](uint32_t row, float& probability) {
      probability = network->evaluate(candidates[row].inputs());
    };
    group.for_each_in_stages(Type<float>{}, candidates.size(), InLanes{rate}, [&](uint32_t row, float probability) {
      const MuonCandidate candidate = candidates[row];
      if (work.is_m2_dead()) probability = with_odds_times(odds_with_dead_m2, probability);
      const bool fits = candidate.chi2() < max_chi2 * static_cast<float>(2 * candidate.hits);
      probabilities.set(candidate.track, probability);
      tags.set(candidate.track, probability > min_probability && fits ? 1 : 0);
    });
  }

  BLAU_DEVICE void run(auto& group) const {
    const uint32_t tracks = finder.long_tracks.of(group).size(), hits = finder.muon_hits.of(group).size();
    const auto tags = muon_tags.claim(group, tracks);
    if (!tags) return;
    const auto probabilities = muon_probabilities.claim(group, tracks);
    if (!probabilities) return;
    group.for_each(tracks, [&](uint32_t track) {
      tags.set(track, 0);
      probabilities.set(track, 0);
    });
    if (hits == 0) return;
    const uint32_t hits_in_m2 = finder.muon_hit_index.of(group)[m3 * MuonHitFinder::sectors_per_station];
    const auto layout = [&](Scratch& scratch) {
      return Work{NearMuonHits::in(scratch, tracks), scratch.take<uint32_t>(hits - hits_in_m2), hits_in_m2};
    };
    group.with_scratch(layout, [&](const auto& work) { judge(group, work, probabilities, tags); });
  }
};

}  // namespace blau
