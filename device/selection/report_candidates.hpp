#pragma once

// Gathers what the selection reports say of a kept event: the candidates that fired each line, and their hits. Only
// these small tables go back to the host, and they are empty for the other events.

#include "device/selection/candidate_reporter.hpp"
#include "device/selection/cut_machine.hpp"

namespace blau {

/// How many pairs are sure to fit in a bank of selection reports, even if they share no track. A combination takes the
/// room of two.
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
  static constexpr uint32_t scratch_bytes = 6 << 10;
  static constexpr uint32_t groups_per_multiprocessor = 24;
  static constexpr bool sees_stopped_events = true;

  Condition<MenuProgram> menu;
  Input<Decisions> decisions;
  CandidateInputs candidates;
  OptionalInput<RecipeCounts> recipe_counts;
  OptionalInput<Combinations> combinations;
  OptionalInput<LongTracks> long_tracks;
  OptionalInput<DownstreamTracks> downstream_tracks;
  OptionalInput<VeloTrackHits> velo_track_hits;
  Output<ReportedLines> reported_lines;
  Output<ReportedCandidates> reported_candidates;
  Output<ReportedIds> reported_ids;

  Counter left_out{"candidates_not_reported", "a candidate fired a line, but the selection reports had no room for it"};

  struct Work {
    /// Of one block at a time: the slots of the lines that fired, and which of those each row passes.
    Span<uint8_t> fired_slots;
    Span<LineSet> passed;
    Span<Candidate> chosen;
  };

  BLAU_DEVICE static bool has_fired(const Rows<uint32_t>& fired, uint32_t line) {
    return bit_field(fired[line / 32], line % 32, 1) != 0;
  }

  BLAU_DEVICE void run(auto& group) const {
    const auto fired = decisions.of(group);
    if (fired.size() == 0) return;
    const auto lines =
        reported_lines.claim(group, group.sum(fired.size(), [&](uint32_t word) { return count_ones(fired[word]); }));
    if (!lines) return;

    const EventView& event = candidates.view(group, recipe_counts.of(group), combinations.of(group));
    const auto rows_needed = [&](uint32_t line) {
      return has_fired(fired, line) ? event.rows_of(menu->types[line]) : 0;
    };
    const auto larger = [](uint32_t left, uint32_t right) { return max(left, right); };
    const uint32_t most_rows = group.reduce(menu->line_count, 0U, rows_needed, larger);
    const auto layout = [&](Scratch& scratch) {
      return Work{scratch.take<uint8_t>(LineSet::slots), scratch.take<LineSet>(most_rows),
                  scratch.take<Candidate>(ReportedCandidates::info.max_rows)};
    };
    group.with_scratch(layout, [&](const auto& work) {
      describe(group, event, work.chosen.part(0, choose(group, event, lines, work)));
    });
  }

  /// Fills `work.fired_slots` and `work.passed`, and returns how many of the block's lines fired.
  BLAU_DEVICE uint32_t try_again(auto& group, const EventView& event, const LineBlock& block, const Work& work) const {
    const auto fired = decisions.of(group);
    const uint32_t count = group.append(
        block.line_count, [&](uint32_t slot) { return has_fired(fired, block.line_numbers[slot]); },
        [&](uint32_t slot, uint32_t place) { work.fired_slots[place] = static_cast<uint8_t>(slot); });
    if (count == 0 || block.source.type == CandidateType::event) return count;
    const LineSet lines = group.reduce(
        count, LineSet{}, [&](uint32_t place) { return LineSet::only(work.fired_slots[place]); }, LineSet::Union{});
    group.for_each(event.rows_of(block.source.type), [&](uint32_t row) {
      work.passed[row] =
          lines_passed_by(*menu, block, event.is_from(block.source, row) ? lines : LineSet{}, event, row);
    });
    return count;
  }

  /// Fills `lines` and `work.chosen`, and returns the number chosen. Each line leaves room for one candidate of every
  /// later line, if it can.
  BLAU_DEVICE uint32_t choose(auto& group, const EventView& event, const ClaimedRows<ReportedLine>& lines,
                              const Work& work) const {
    uint32_t count = 0;
    uint32_t free = candidates_that_fit(lines.size());
    uint32_t lines_done = 0;
    for (uint32_t index = 0; lines_done < lines.size(); ++index) {
      const LineBlock& block = menu->blocks[index];
      const CandidateType type = block.source.type;
      const uint32_t size = type == CandidateType::combination ? 2 : 1;
      const uint32_t fired = try_again(group, event, block, work);
      for (uint32_t place = 0; place < fired; ++place, ++lines_done) {
        const uint32_t slot = work.fired_slots[place];
        const uint32_t later_lines = lines.size() - lines_done - 1;
        const uint32_t room = free >= later_lines + size ? (free - later_lines) / size : min(free / size, 1U);
        const uint32_t passed = group.append(
            event.rows_of(type), [&](uint32_t row) { return work.passed[row].has(slot); },
            [&](uint32_t row, uint32_t rank) {
              if (rank < room) work.chosen[count + rank] = {type, row};
            });
        const auto reported = static_cast<uint16_t>(min(passed, room));
        group.once([&] {
          lines.set(lines_done, {block.line_numbers[slot], reported, max(passed, 1U)});
          left_out.raise(group, passed - reported);
        });
        count += reported;
        free -= reported * size;
      }
    }
    return count;
  }

  BLAU_DEVICE void describe(auto& group, const EventView& event, Span<Candidate> chosen) const {
    const uint32_t count = chosen.size();
    const auto reports = reported_candidates.claim(group, count);
    if (!reports) return;

    const CandidateReporter reporter{
        event,
        long_tracks.of(group),
        downstream_tracks.of(group),
        {event.velo_hits, event.velo_tracks, velo_track_hits.of(group), event.ut_hits, event.scifi_hits}};
    group.for_each(count, [&](uint32_t slot) { reports.set(slot, reporter.report(chosen[slot])); });
    const auto id_count = [&](uint32_t slot) {
      const ReportedCandidate report = reports[slot];
      uint32_t sum = 0;
      for (const ReportedTrack& track : report.tracks) sum += track.id_count;
      return sum;
    };
    const auto ids = reported_ids.claim(group, group.sum(count, id_count));
    if (!ids) return;
    group.scan(count, id_count, [&](uint32_t slot, uint32_t next) {
      const Parts parts = reporter.reported_parts(chosen[slot]);
      BLAU_NO_UNROLL
      for (uint32_t place = 0; place < parts.count; ++place) {
        reporter.for_each_id(parts.singles[place], [&](uint32_t id) { ids.set(next++, id); });
      }
    });
  }
};

}  // namespace blau
