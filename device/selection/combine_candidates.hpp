#pragma once

// Follows the menu's recipes, in order: counts candidates, and builds combinations from those that exist by then.

#include "device/event/pair_numbers.hpp"
#include "device/selection/cut_machine.hpp"
#include "device/selection/make_combination.hpp"

namespace blau {

/// It is claimed again at twice the size whenever it is full, so the sizes add up to less than twice the last.
struct CombinationsSoFar : Table<Combination> {
  static constexpr TableInfo info{
      .name = "combinations_so_far", .typical_rows = 192, .max_rows = 2 * Combinations::info.max_rows};
};

struct CombineCandidates : Algorithm {
  static constexpr const char* name = "combine_candidates";
  static constexpr const char* purpose =
      "Builds the combinations of candidates that the menu asks for, and counts lists";
  static constexpr uint32_t threads = 32;
  static constexpr uint32_t groups_per_multiprocessor = 24;
  static constexpr uint32_t most_daughters = 512;

  Condition<MenuProgram> menu;
  CandidateInputs candidates;
  Workspace<CombinationsSoFar> workspace;
  Output<Combinations> combinations;
  Output<RecipeCounts> recipe_counts;

  Parameter<uint32_t> max_daughters{
      "max_daughters", 256, "", "how many of a list's candidates are tried as daughters", 1, most_daughters};

  Counter left_out{"daughters_left_out", "a combination's list of daughters was too long, and its end was not tried"};
  Counter cut_off{"combinations_left_out", "a list had 2,000 combinations in an event, and the rest were not tried"};

  /// A quarter of the table, so that one loose list cannot cost the other lines their event.
  static constexpr uint32_t most_of_one_list = 2000;
  static constexpr uint32_t trials_at_once = 32;

  struct Daughters {
    uint16_t rows[2][most_daughters];
  };

  /// Returns how many pass, and lists the first of them.
  BLAU_DEVICE uint32_t list(auto& group, const EventView& event, const Filter& filter, uint16_t* rows) const {
    const CandidateType type = filter.source.type;
    return group.append(
        event.rows_of(type),
        [&](uint32_t row) { return event.is_from(filter.source, row) && passes(*menu, filter, event, {type, row}); },
        [&](uint32_t row, uint32_t slot) {
          if (slot < most_daughters) rows[slot] = static_cast<uint16_t>(row);
        });
  }

  /// Past the combinations there must be rows for as many again as are tried at once, and then rows for the trials.
  BLAU_DEVICE bool make_room(auto& group, EventView& event, ClaimedRows<Combination>& rows) const {
    const uint32_t count = event.combination_count;
    if (count + 2 * trials_at_once <= rows.size()) return true;
    if (rows.size() == Combinations::info.max_rows) {
      group.stop(Stop::too_large);
      return false;
    }
    const auto larger = workspace.claim(group, max(2 * rows.size(), 4 * trials_at_once));
    if (!larger) return false;
    group.for_each(count, [&](uint32_t row) { larger.set(row, rows[row]); });
    group.once([&] { event.combinations = larger; });
    rows = larger;
    return true;
  }

  /// Adds the combinations that pass the recipe's cut. False if the event has stopped.
  BLAU_DEVICE bool combine(auto& group, EventView& event, const Recipe& recipe, const Daughters& daughters,
                           std::array<uint32_t, 2> sizes, ClaimedRows<Combination>& rows) const {
    const bool has_one_list = recipe.list_count == 1;
    const uint32_t trials = has_one_list ? pairs_among(sizes[0]) : sizes[0] * sizes[1];
    const auto daughters_of = [&](uint32_t trial) -> std::array<Candidate, 2> {
      const PairOfItems places = has_one_list ? numbered_pair(trial) : PairOfItems{trial / sizes[1], trial % sizes[1]};
      const uint32_t last = recipe.list_count - 1;
      return {Candidate{recipe.lists[0].source.type, daughters.rows[0][places.earlier]},
              Candidate{recipe.lists[last].source.type, daughters.rows[last][places.later]}};
    };
    const uint32_t before = event.combination_count;
    for (uint32_t done = 0; done < trials; done += trials_at_once) {
      if (event.combination_count - before >= most_of_one_list) {
        group.once([&] { cut_off.raise(group); });
        return true;
      }
      if (!make_room(group, event, rows)) return false;
      const uint32_t count = event.combination_count, first_trial = count + trials_at_once;
      const auto is_kept = [&](uint32_t trial) {
        Combination made{.recipe = recipe.result.source.recipe};
        if (!make_combination(event, daughters_of(done + trial), has_one_list, made)) return false;
        rows.set(first_trial + trial, made);
        return passes(*menu, recipe.result, event, {CandidateType::combination, first_trial + trial});
      };
      const uint32_t kept =
          group.append(min(trials - done, +trials_at_once), is_kept,
                       [&](uint32_t trial, uint32_t slot) { rows.set(count + slot, rows[first_trial + trial]); });
      group.once([&] { event.combination_count = count + kept; });
    }
    return true;
  }

  BLAU_DEVICE void run(auto& group) const {
    if (menu->recipe_count == 0) return;
    const auto counts = recipe_counts.claim(group, menu->recipe_count);
    if (!counts) return;
    EventView& event = candidates.view(group, counts, {});
    Daughters& daughters = group.fixed_scratch(Type<Daughters>{});
    ClaimedRows<Combination> rows;

    for (uint32_t index = 0; index < menu->recipe_count; ++index) {
      const Recipe& recipe = menu->recipes[index];
      uint32_t first_size = 0, second_size = 0;
      BLAU_NO_UNROLL
      for (uint32_t side = 0; side < recipe.list_count && (side == 0 || first_size != 0); ++side) {
        (side == 0 ? first_size : second_size) = list(group, event, recipe.lists[side], daughters.rows[side]);
      }
      uint32_t count = first_size;
      if (recipe.combines && first_size != 0) {
        if (max(first_size, second_size) > max_daughters) group.once([&] { left_out.raise(group); });
        const uint32_t before = event.combination_count;
        const std::array sizes{min(first_size, *max_daughters), min(second_size, *max_daughters)};
        if (!combine(group, event, recipe, daughters, sizes, rows)) return;
        count = event.combination_count - before;
      }
      group.once([&] { counts.set(index, count); });
    }

    const auto kept = combinations.claim(group, event.combination_count);
    if (kept) group.for_each(kept.size(), [&](uint32_t row) { kept.set(row, rows[row]); });
  }
};

}  // namespace blau
