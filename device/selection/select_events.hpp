#pragma once

// Decides which lines an event fires.
//
// First a thread for each line tests what depends on the event alone: both scales, and the cut's terms about the event.
// Then a tile takes each line that is left, and tries it on all the candidates of its type.

#include "device/selection/cut_machine.hpp"
#include "device/selection/decisions.hpp"
#include "device/selection/scalers.hpp"
#include "stream/algorithm.hpp"

namespace blau {

/// For an algorithm that has ports of these names.
BLAU_DEVICE EventView view_event(const auto& ports, const auto& group) {
  return {group.event().status(),      ports.headers.of(group),          ports.velo_tracks.of(group),
          ports.velo_states.of(group), ports.primary_vertices.of(group), ports.particles.of(group),
          ports.pairs.of(group)};
}

struct SelectEvents : Algorithm {
  static constexpr const char* name = "select_events";
  static constexpr const char* purpose = "Applies the menu's lines to the event and its candidates";
  static constexpr uint32_t threads = 64;
  static constexpr uint32_t groups_per_multiprocessor = 16;
  static constexpr bool sees_stopped_events = true;

  Condition<MenuProgram> menu;
  Input<EventHeaders> headers;
  OptionalInput<VeloTracks> velo_tracks;
  OptionalInput<VeloBeamStates> velo_states;
  OptionalInput<PrimaryVertices> primary_vertices;
  OptionalInput<Particles> particles;
  OptionalInput<TrackPairs> pairs;
  Output<Decisions> decisions;

  /// A bit for each line.
  struct LineBits {
    uint32_t open[max_lines / 32];
    uint32_t fired[max_lines / 32];
  };

  BLAU_DEVICE static bool sees(const CompiledLine& line, Stop stop) {
    if (stop == Stop::none) return true;
    return !line.needs_reconstruction && (stop == Stop::filtered || line.takes_too_large_events);
  }

  BLAU_DEVICE void run(auto& group) const {
    const EventView event = view_event(*this, group);
    const uint32_t line_count = menu->line_count;
    const uint32_t words = (line_count + 31) / 32;
    LineBits& bits = group.fixed_scratch(Type<LineBits>{});
    group.for_each(words, [&](uint32_t word) { bits.open[word] = bits.fired[word] = 0; });
    const auto set = [](uint32_t* line_bits, uint32_t line) { atomic_or(line_bits[line / 32], 1U << line % 32); };

    group.for_each(line_count, [&](uint32_t number) {
      const CompiledLine line = menu->lines[number];
      if (!sees(line, event.status.stop) || !scales_pass(line, identity_of(event))) return;
      if (event_passes(*menu, line, event)) set(line.type == CandidateType::event ? bits.fired : bits.open, number);
    });

    group.for_each(Tiles<32>{}, line_count, [&](auto& tile, uint32_t number) {
      if (bit_field(bits.open[number / 32], number % 32, 1) == 0) return;
      const CompiledLine line = menu->lines[number];
      tile.for_each(event.rows_of(line.type), [&](uint32_t row) {
        if (candidate_passes(*menu, line, event, row)) set(bits.fired, number);
      });
    });

    if (group.count(words, [&](uint32_t word) { return bits.fired[word] != 0; }) == 0) return;
    const auto fired = decisions.claim(group, words);
    if (!fired) return;
    group.for_each(words, [&](uint32_t word) { fired.set(word, bits.fired[word]); });
  }
};

}  // namespace blau
