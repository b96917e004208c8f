#pragma once

// Gathers what the selection reports say of a kept event: the candidates that fired each line, and their hits. Only
// these small tables go back to the host, and they are empty for the other events.

#include "device/event/track_ids.hpp"
#include "device/selection/select_events.hpp"

namespace blau {

/// How many candidates are sure to fit in a bank of selection reports, even if they share no track.
BLAU_DEVICE uint32_t candidates_that_fit(uint32_t fired_lines) {
  constexpr uint32_t bank_words = 16381;
  constexpr uint32_t fixed_words = 32;
  constexpr uint32_t line_words = 2;
  constexpr uint32_t most_ids = velo_layers + (sizeof(LongTrack::ut_hits) + sizeof(LongTrack::scifi_hits)) / 2;
  constexpr uint32_t pair_words = 7 + 2 * (10 + most_ids);
  static_assert(2 * most_ids * ReportedCandidates::info.max_rows <= ReportedIds::info.max_rows);
  return min((bank_words - fixed_words - line_words * fired_lines) / pair_words, +ReportedCandidates::info.max_rows);
}

struct ReportCandidates : Algorithm {
  static constexpr const char* name = "report_candidates";
  static constexpr const char* purpose = "Lists the candidates that fired each line, for the output file";
  static constexpr uint32_t threads = 32;
  static constexpr bool sees_stopped_events = true;

  Condition<MenuProgram> menu;
  Input<Decisions> decisions;
  Input<EventHeaders> headers;
  OptionalInput<VeloTracks> velo_tracks;
  OptionalInput<VeloBeamStates> velo_states;
  OptionalInput<PrimaryVertices> primary_vertices;
  OptionalInput<Particles> particles;
  OptionalInput<TrackPairs> pairs;
  OptionalInput<LongTracks> long_tracks;
  OptionalInput<VeloHits> velo_hits;
  OptionalInput<VeloTrackHits> velo_track_hits;
  OptionalInput<UtHits> ut_hits;
  OptionalInput<SciFiHits> scifi_hits;
  Output<ReportedLines> reported_lines;
  Output<ReportedCandidates> reported_candidates;
  Output<ReportedIds> reported_ids;

  Counter left_out{"candidates_not_reported", "a candidate fired a line, but the selection reports had no room for it"};

  /// Set in the key of a VELO track. The rest of a key is the track's row.
  static constexpr uint32_t velo_key = 1U << 31;

  struct Chosen {
    CandidateType type;
    uint32_t row;
  };
  using ChosenList = std::array<Chosen, ReportedCandidates::info.max_rows>;

  BLAU_DEVICE void run(auto& group) const {
    const auto fired = decisions.of(group);
    if (fired.size() == 0) return;
    const auto lines =
        reported_lines.claim(group, group.sum(fired.size(), [&](uint32_t word) { return count_ones(fired[word]); }));
    if (!lines) return;

    const EventView event = view_event(*this, group);
    ChosenList& chosen = group.fixed_scratch(Type<ChosenList>{});
    const uint32_t count = choose(group, event, lines, chosen);
    const auto candidates = reported_candidates.claim(group, count);
    if (!candidates) return;

    const Tracks tracks{
        event,
        long_tracks.of(group),
        {velo_hits.of(group), event.velo_tracks, velo_track_hits.of(group), ut_hits.of(group), scifi_hits.of(group)}};
    group.for_each(count, [&](uint32_t slot) { candidates.set(slot, tracks.report(chosen[slot])); });
    const auto id_count = [&](uint32_t slot) {
      return candidates[slot].tracks[0].id_count + candidates[slot].tracks[1].id_count;
    };
    const auto ids = reported_ids.claim(group, group.sum(count, id_count));
    if (!ids) return;
    group.scan(count, id_count, [&](uint32_t slot, uint32_t next) {
      const ReportedCandidate candidate = candidates[slot];
      const auto store = [&](uint32_t id) { ids.set(next++, id); };
      tracks.for_each_id(candidate.tracks[0].key, store);
      if (candidate.track_count == 2) tracks.for_each_id(candidate.tracks[1].key, store);
    });
  }

  /// Fills `lines` and `chosen`, and returns the number chosen. Each line leaves room for one candidate of every later
  /// line, if it can.
  BLAU_DEVICE uint32_t choose(auto& group, const EventView& event, const ClaimedRows<ReportedLine>& lines,
                              ChosenList& chosen) const {
    const auto fired = decisions.of(group);
    uint32_t count = 0;
    uint32_t lines_done = 0;
    for (uint32_t word = 0; word < fired.size(); ++word) {
      for (uint32_t bits = fired[word]; bits != 0; bits &= bits - 1, ++lines_done) {
        const auto number = static_cast<uint16_t>(32 * word + lowest_bit(bits));
        const LinePlace place = menu->places[number];
        const LineBlock& block = menu->blocks[place.block];
        const CandidateType type = block.type;
        if (type == CandidateType::event) {
          group.once([&] { lines.set(lines_done, {number, 0, 1}); });
          continue;
        }
        const uint32_t free = candidates_that_fit(lines.size()) - count;
        const uint32_t later_lines = lines.size() - lines_done - 1;
        const uint32_t room = free > later_lines ? free - later_lines : min(free, 1U);
        const auto passes = [&](uint32_t row) {
          return event.is_candidate(type, row) &&
                 !lines_passed_by(*menu, block, LineSet::only(place.slot), event, row).is_empty();
        };
        const uint32_t passed = group.append(event.rows_of(type), passes, [&](uint32_t row, uint32_t slot) {
          if (slot < room) chosen[count + slot] = {type, row};
        });
        const auto reported = static_cast<uint16_t>(min(passed, room));
        group.once([&] {
          lines.set(lines_done, {number, reported, passed});
          left_out.raise(group, passed - reported);
        });
        count += reported;
      }
    }
    return count;
  }

  struct Tracks {
    const EventView& event;
    Rows<LongTrack> long_tracks;
    TrackIds ids;

    BLAU_DEVICE void for_each_id(uint32_t key, auto&& visit) const {
      if (key >= velo_key) {
        ids.for_each(event.velo_tracks[key - velo_key], visit);
      } else {
        ids.for_each(long_tracks[key], visit);
      }
    }

    BLAU_DEVICE ReportedTrack report_velo_track(uint32_t row) const {
      const BeamState fit = event.velo_states[row];
      const VeloTrack track = event.velo_tracks[row];
      return {velo_key + row, track.hit_count, fit.state, 0, fit.chi2, kinematics::degrees_of_freedom(track)};
    }

    BLAU_DEVICE ReportedTrack report_particle(uint32_t row) const {
      const Particle particle = event.particles[row];
      uint32_t id_count = 0;
      for_each_id(row, [&](uint32_t /*id*/) { ++id_count; });
      return {row, id_count, particle.state, particle.q_over_p, particle.chi2, particle.degrees_of_freedom};
    }

    BLAU_DEVICE ReportedCandidate report(const Chosen& chosen) const {
      if (chosen.type == CandidateType::velo_track) return {1, {report_velo_track(chosen.row)}};
      if (chosen.type == CandidateType::track) return {1, {report_particle(chosen.row)}};
      const TrackPair pair = event.pairs[chosen.row];
      return {2, {report_particle(pair.first), report_particle(pair.second)}, pair.position, pair.vertex_chi2};
    }
  };
};

}  // namespace blau
