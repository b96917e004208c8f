#pragma once

// Decides which lines an event fires.
//
// A tile takes each block of lines. It tests their terms about the event, then gives a thread to each candidate of the
// block's type. Only the lines that some candidate passes go on to their scales.

#include "device/selection/cut_machine.hpp"
#include "device/selection/decisions.hpp"
#include "device/selection/scalers.hpp"
#include "stream/algorithm.hpp"

namespace blau {

struct SelectEvents : Algorithm {
  static constexpr const char* name = "select_events";
  static constexpr const char* purpose = "Applies the menu's lines to the event and its candidates";
  static constexpr uint32_t threads = 64;
  static constexpr uint32_t groups_per_multiprocessor = 16;
  static constexpr bool sees_stopped_events = true;

  Condition<MenuProgram> menu;
  CandidateInputs candidates;
  OptionalInput<RecipeCounts> recipe_counts;
  OptionalInput<Combinations> combinations;
  Output<Decisions> decisions;

  static constexpr uint32_t tile_width = 32;
  static constexpr uint32_t rows_at_once = 512;

  struct Work {
    /// A bit for each line.
    uint32_t fired[max_lines / 32];
    uint16_t listed[threads / tile_width][rows_at_once];
  };

  /// Those of `lines` that any candidate passes. The pairs of all types share a table, so the block's own are listed
  /// first, which keeps the threads busy.
  BLAU_DEVICE LineSet try_candidates(auto& tile, const LineBlock& block, const LineSet& lines, const EventView& event,
                                     uint16_t* listed) const {
    const Source source = block.source;
    const uint32_t rows = event.rows_of(source.type);
    LineSet passed{};
    for (uint32_t first = 0; first < rows; first += rows_at_once) {
      const uint32_t count = tile.append(
          min(rows - first, +rows_at_once), [&](uint32_t row) { return event.is_from(source, first + row); },
          [&](uint32_t row, uint32_t slot) { listed[slot] = static_cast<uint16_t>(row); });
      if (count == 0) continue;
      passed = tile.reduce(
          count, passed,
          [&](uint32_t slot) { return lines_passed_by(*menu, block, lines, event, first + listed[slot]); },
          LineSet::Union{});
    }
    return passed;
  }

  BLAU_DEVICE void run(auto& group) const {
    const EventView& event = candidates.view(group, recipe_counts.of(group), combinations.of(group));
    const uint32_t words = (menu->line_count + 31) / 32;
    Work& work = group.fixed_scratch(Type<Work>{});
    group.for_each(words, [&](uint32_t word) { work.fired[word] = 0; });

    group.for_each(Tiles<tile_width>{}, menu->block_count, [&](auto& tile, uint32_t index) {
      const LineBlock& block = menu->blocks[index];
      const bool needs_candidate = block.source.type != CandidateType::event;
      if (needs_candidate && event.rows_of(block.source.type) == 0) return;
      LineSet lines = lines_open_to(*menu, block, event);
      if (needs_candidate && !lines.is_empty()) {
        lines = try_candidates(tile, block, lines, event, work.listed[tile.index()]);
      }
      if (lines.is_empty()) return;
      const uint64_t identity = identity_of(event);
      tile.for_each(block.line_count, [&](uint32_t slot) {
        if (!lines.has(slot)) return;
        const uint32_t line = block.line_numbers[slot];
        if (scales_pass(menu->scales[line], identity)) atomic_or(work.fired[line / 32], 1U << line % 32);
      });
    });

    if (group.count(words, [&](uint32_t word) { return work.fired[word] != 0; }) == 0) return;
    const auto fired = decisions.claim(group, words);
    if (!fired) return;
    group.for_each(words, [&](uint32_t word) { fired.set(word, work.fired[word]); });
  }
};

}  // namespace blau
