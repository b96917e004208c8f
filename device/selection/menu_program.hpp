#pragma once

// A menu as the kernels get it: each line's cut is a run of instructions for the machine in cut_machine.hpp.

#include <array>

#include "stream/portable.hpp"

namespace blau {

inline constexpr uint32_t max_lines = 4096;
inline constexpr uint32_t max_menu_instructions = 1 << 18;

/// What a line's cut is applied to.
enum class CandidateType : uint8_t { event, velo_track, track, hadron_pair, muon_pair, v0 };

/// Defined by the lists in cut_variables.hpp.
enum class Variable : uint8_t;

/// Whose variable an instruction reads.
enum class Subject : uint8_t { candidate, first_daughter, second_daughter };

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
};

struct alignas(16) Instruction {
  enum Flag : uint8_t {
    /// First of all, put the value on the stack.
    pushes = 1,
    /// Then replace it by the variable's.
    reads = 2,
    /// The operand is not the constant, but the value that the variable replaced...
    takes_replaced = 4,
    /// ...or the top of the stack.
    pops = 8,
    /// The cut fails here if the result is false.
    must_hold = 16,
  };

  Operation operation;
  uint8_t flags;
  Variable variable;
  Subject subject;
  float constant;
  /// Of a variable such as mass(K, pi).
  float first_argument, second_argument;
};

struct alignas(16) CompiledLine {
  /// The terms that ask about the event alone come first, and are tested once.
  uint32_t event_terms, candidate_terms, end;
  CandidateType type;
  bool needs_reconstruction;
  bool takes_too_large_events;

  /// A hash of the name.
  uint64_t seed;
  /// A scale passes the events whose 31-bit draw is below its limit.
  uint32_t prescale_limit, postscale_limit;
};

struct MenuProgram {
  static constexpr const char* name = "menu_program";

  uint32_t line_count;
  std::array<CompiledLine, max_lines> lines;
  std::array<Instruction, max_menu_instructions> instructions;
};

}  // namespace blau
