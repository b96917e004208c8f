#pragma once

// Tests candidates against a block of lines.
//
// Observables are worked out by a machine that has one value, and a short stack for the rest of an expression. One
// instruction can read a variable and operate on it. There are no jumps, so the threads of a tile stay together.

#include "device/selection/cut_variables.hpp"

namespace blau {

/// It moves its values rather than a pointer, so that they stay in a GPU's registers.
class CutStack {
public:
  static constexpr uint32_t depth = 6;

  BLAU_DEVICE void push(float value) {
    BLAU_UNROLL
    for (uint32_t place = depth - 1; place > 0; --place) values_[place] = values_[place - 1];
    values_[0] = value;
  }

  BLAU_DEVICE float pop() {
    const float top = values_[0];
    BLAU_UNROLL
    for (uint32_t place = 1; place < depth; ++place) values_[place - 1] = values_[place];
    return top;
  }

private:
  float values_[depth] = {};
};

BLAU_DEVICE float whole_power(float base, int32_t exponent) {
  float product = 1;
  BLAU_NO_UNROLL
  for (; exponent > 0; --exponent) product *= base;
  return product;
}

BLAU_DEVICE float operate(Operation operation, float value, float operand) {
  // clang-format off
  switch (operation) {
    case Operation::replace: return operand;
    case Operation::add: return value + operand;
    case Operation::subtract: return value - operand;
    case Operation::subtract_from: return operand - value;
    case Operation::multiply: return value * operand;
    case Operation::divide: return value / operand;
    case Operation::divide_into: return operand / value;
    case Operation::power: return whole_power(value, to_int(operand));
    // Passing on a NaN from either side lets the compiler of cuts swap the sides.
    case Operation::minimum: return operand < value || std::isnan(operand) ? operand : value;
    case Operation::maximum: return operand > value || std::isnan(operand) ? operand : value;
    case Operation::less: return value < operand ? 1 : 0;
    case Operation::less_or_equal: return value <= operand ? 1 : 0;
    case Operation::greater: return value > operand ? 1 : 0;
    case Operation::greater_or_equal: return value >= operand ? 1 : 0;
    case Operation::equal: return value == operand ? 1 : 0;
    case Operation::unequal: return value != operand ? 1 : 0;
    case Operation::absolute: return abs(value);
    case Operation::square_root: return sqrt(value);
    case Operation::logarithm: return log(value);
    case Operation::exponential: return exp(value);
    default: return value;
  }
  // clang-format on
}

/// `menu` has the `instructions` and `networks`, and `read(instruction)` gives the value of a variable.
BLAU_DEVICE float value_of(const auto& menu, const Observable& observable, auto&& read) {
  CutStack stack;
  std::array<float, max_network_inputs> inputs;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  float value = 0;
  BLAU_NO_UNROLL
  for (uint32_t step = observable.first_instruction; step < observable.end_instruction; ++step) {
    const Instruction instruction = menu.instructions[step];
    const auto has = [&](Instruction::Flag flag) { return (instruction.flags & flag) != 0; };
    if (has(Instruction::pushes)) stack.push(value);
    float operand = has(Instruction::takes_replaced) ? value : instruction.constant;
    if (has(Instruction::reads)) value = read(instruction);
    if (instruction.operation == Operation::keep) continue;
    if (has(Instruction::pops)) operand = stack.pop();
    if (instruction.operation < Operation::keep_input) {
      value = operate(instruction.operation, value, operand);
    } else if (instruction.operation == Operation::keep_input) {
      inputs[to_int(operand)] = value;
    } else {
      value = evaluate(menu.networks[to_int(operand)], inputs.data());
    }
  }
  return value;
}

/// A binary search that takes the same number of steps for every value.
BLAU_DEVICE LineSet lines_allowing(const MenuProgram& menu, const Observable& observable, float value) {
  uint32_t bin = observable.first_bin;
  BLAU_NO_UNROLL
  for (uint32_t bins = observable.bin_count; bins > 1; bins -= bins / 2) {
    if (value >= menu.lower_edges[bin + bins / 2]) bin += bins / 2;
  }
  return menu.allowed[bin];
}

/// Those of `lines` that the observables from `begin` to `end` allow. One that no remaining line uses is passed over.
BLAU_DEVICE LineSet narrow(const MenuProgram& menu, uint32_t begin, uint32_t end, LineSet lines, auto&& read) {
  BLAU_NO_UNROLL
  for (uint32_t index = begin; index < end && !lines.is_empty(); ++index) {
    const Observable observable = menu.observables[index];
    if ((lines & observable.users).is_empty()) continue;
    lines = lines & lines_allowing(menu, observable, value_of(menu, observable, read));
  }
  return lines;
}

/// The lines whose terms about the event alone hold.
BLAU_DEVICE LineSet lines_open_to(const MenuProgram& menu, const LineBlock& block, const EventView& event) {
  return narrow(menu, block.event_observables, block.candidate_observables,
                event.status.stop == Stop::none ? block.lines : block.lines_without_reconstruction,
                [&](const Instruction& instruction) { return event_variable(event, instruction); });
}

/// Those of `lines` whose other terms hold for the candidate in a row.
BLAU_DEVICE LineSet lines_passed_by(const MenuProgram& menu, const LineBlock& block, const LineSet& lines,
                                    const EventView& event, uint32_t row) {
  return narrow(menu, block.candidate_observables, block.end_observables, lines, [&](const Instruction& instruction) {
    return candidate_variable(event, instruction, {block.source.type, row});
  });
}

BLAU_DEVICE bool passes(const MenuProgram& menu, const Filter& filter, const EventView& event, Candidate candidate) {
  const auto read = [&](const Instruction& instruction) { return candidate_variable(event, instruction, candidate); };
  return !narrow(menu, filter.first_observable, filter.end_observable, LineSet::only(0), read).is_empty();
}

}  // namespace blau
