#pragma once

// Runs the instructions of a cut.
//
// The machine has one value, and a short stack for the rest of an expression. One instruction can read a variable,
// compare it with a constant and end the cut, so a term such as `pt > 2*GeV` is a single step. There are no jumps: the
// threads that try one line on their candidates stay together, and drop out as they fail.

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
    case Operation::keep: return value;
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
  }
  // clang-format on
  return value;
}

/// Whether all the terms from `begin` to `end` hold. `read(instruction)` gives the value of a variable.
BLAU_DEVICE bool terms_hold(const MenuProgram& menu, uint32_t begin, uint32_t end, auto&& read) {
  CutStack stack;
  float value = 0;
  BLAU_NO_UNROLL
  for (uint32_t step = begin; step < end; ++step) {
    const Instruction instruction = menu.instructions[step];
    const auto has = [&](Instruction::Flag flag) { return (instruction.flags & flag) != 0; };
    if (has(Instruction::pushes)) stack.push(value);
    float operand = has(Instruction::takes_replaced) ? value : instruction.constant;
    if (has(Instruction::reads)) value = read(instruction);
    if (has(Instruction::pops)) operand = stack.pop();
    value = operate(instruction.operation, value, operand);
    if (has(Instruction::must_hold) && value == 0) return false;
  }
  return true;
}

BLAU_DEVICE bool event_passes(const MenuProgram& menu, const CompiledLine& line, const EventView& event) {
  return terms_hold(menu, line.event_terms, line.candidate_terms,
                    [&](const Instruction& instruction) { return event.event_variable(instruction); });
}

BLAU_DEVICE bool candidate_passes(const MenuProgram& menu, const CompiledLine& line, const EventView& event,
                                  uint32_t row) {
  return event.is_candidate(line.type, row) &&
         terms_hold(menu, line.candidate_terms, line.end,
                    [&](const Instruction& instruction) { return event.variable(instruction, row); });
}

}  // namespace blau
