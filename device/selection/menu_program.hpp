#pragma once

// A menu as the kernels get it.
//
// A cut is a list of terms that must all hold, and a term compares an observable, such as `min(ip)`, with a constant.
// Lines of one candidate type form blocks. A block works out each of its observables once for a candidate, and looks up
// which lines allow that value, so the cost grows with the number of different observables rather than of lines. This
// is the bit-vector method of packet filters (Lakshman and Stiliadis, 1998).

#include <array>
#include <compare>

#include "device/network/network.hpp"

namespace blau {

inline constexpr uint32_t max_lines = 4096;
inline constexpr uint32_t max_menu_terms = 1 << 16;
inline constexpr uint32_t max_menu_instructions = 1 << 18;
inline constexpr uint32_t max_recipes = 256;
inline constexpr uint32_t max_menu_networks = 32;
/// The tracks and photons of a combination.
inline constexpr uint32_t max_parts = 4;

/// What a cut is applied to. Those that have a vertex come last.
enum class CandidateType : uint8_t {
  event,
  velo_track,
  track,
  downstream_track,
  photon,
  jet,
  photon_pair,
  hadron_pair,
  muon_pair,
  lepton_pair,
  v0,
  downstream_v0,
  combination,
};
inline constexpr uint32_t candidate_types = static_cast<uint32_t>(CandidateType::combination) + 1;

BLAU_DEVICE bool has_vertex(CandidateType type) { return type >= CandidateType::hadron_pair; }

/// All candidates of a type, or all the combinations of one recipe.
struct alignas(4) Source {
  CandidateType type;
  uint16_t recipe;

  auto operator<=>(const Source&) const = default;
};

/// Defined by the lists in cut_variables.hpp.
enum class Variable : uint8_t;

/// Whose variable an instruction reads. From the lowest bit up to the highest 1, which only ends the path, each 0 leads
/// to the first daughter and each 1 to the second.
using DaughterPath = uint8_t;

/// What an instruction does to the machine's value, with an operand where it needs one. Truth is 1 or 0.
enum class Operation : uint8_t {
  keep,
  replace,
  add,
  subtract,
  subtract_from,
  multiply,
  divide,
  divide_into,
  power,
  minimum,
  maximum,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  equal,
  unequal,
  absolute,
  square_root,
  logarithm,
  exponential,
  /// Puts the value aside, as the input whose number is the constant.
  keep_input,
  /// Gives those inputs to the network whose number is the constant.
  apply_network,
};

struct alignas(8) Instruction {
  enum Flag : uint8_t {
    /// First of all, put the value on the stack.
    pushes = 1,
    /// Then replace it by the variable's.
    reads = 2,
    /// The operand is not the constant, but the value that the variable replaced...
    takes_replaced = 4,
    /// ...or the top of the stack.
    pops = 8,
  };

  Operation operation;
  uint8_t flags;
  Variable variable;
  DaughterPath path;
  float constant;
  /// Of a variable such as mass(K, pi).
  std::array<float, max_parts> arguments;
};

/// Some of the lines of a block, by their slots in it.
struct alignas(16) LineSet {
  static constexpr uint32_t slots = 128;

  uint64_t low, high;

  BLAU_DEVICE static LineSet only(uint32_t slot) {
    const uint64_t bit = uint64_t{1} << slot % 64;
    return {slot < 64 ? bit : 0, slot < 64 ? 0 : bit};
  }

  bool operator==(const LineSet&) const = default;
  BLAU_DEVICE LineSet operator&(const LineSet& other) const { return {low & other.low, high & other.high}; }
  BLAU_DEVICE LineSet operator|(const LineSet& other) const { return {low | other.low, high | other.high}; }
  BLAU_DEVICE LineSet operator~() const { return {~low, ~high}; }
  BLAU_DEVICE bool is_empty() const { return (low | high) == 0; }
  BLAU_DEVICE bool has(uint32_t slot) const { return ((slot < 64 ? low : high) >> slot % 64 & 1) != 0; }

  struct Union {
    BLAU_DEVICE LineSet operator()(const LineSet& left, const LineSet& right) const { return left | right; }
  };
};

/// A value that lines cut on. Their constants divide its range into bins, of which the first is for NaN.
struct Observable {
  LineSet users;
  /// They work out the value, on the machine in cut_machine.hpp.
  uint32_t first_instruction, end_instruction;
  uint32_t first_bin, bin_count;
};

struct LineBlock {
  LineSet lines;
  /// Those that can decide on an event that was not reconstructed.
  LineSet lines_without_reconstruction;
  /// The observables of the event alone come first, and are worked out once.
  uint32_t event_observables, candidate_observables, end_observables;
  uint32_t line_count;
  Source source;
  /// The number in the menu of the line in each slot.
  std::array<uint16_t, LineSet::slots> line_numbers;
};

/// The candidates of a source that pass a cut. Its observables are those of a block with one line.
struct Filter {
  Source source;
  uint32_t first_observable, end_observable;
};

/// Counts a list of candidates, or combines two of one list, or one each of two.
struct Recipe {
  bool combines;
  uint32_t list_count;
  std::array<Filter, 2> lists;
  /// Which combinations to keep.
  Filter result;
};

struct alignas(16) LineScales {
  /// A hash of the name.
  uint64_t seed;
  /// A scale passes the events whose 31-bit draw is below its limit.
  uint32_t prescale_limit, postscale_limit;
};

struct MenuProgram {
  static constexpr const char* name = "menu_program";
  /// An observable has two bins, and each of its terms adds at most two.
  static constexpr uint32_t max_bins = 4 * max_menu_terms;

  uint32_t line_count, block_count, recipe_count;
  std::array<LineScales, max_lines> scales;
  std::array<CandidateType, max_lines> types;
  std::array<LineBlock, max_lines / LineSet::slots + candidate_types + max_recipes> blocks;
  /// Each needs only those before it.
  std::array<Recipe, max_recipes> recipes;
  std::array<Network, max_menu_networks> networks;
  std::array<Observable, max_menu_terms> observables;
  std::array<float, max_bins> lower_edges;
  /// For each bin, the lines that do not reject its values.
  std::array<LineSet, max_bins> allowed;
  std::array<Instruction, max_menu_instructions> instructions;
};

}  // namespace blau
