#include "host/selection/cut_code.hpp"

#include <algorithm>
#include <optional>

#include "device/selection/cut_machine.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

/// The operation that gives the same result when value and operand change places.
Operation mirrored(Operation operation) {
  // clang-format off
  switch (operation) {
    case Operation::subtract: return Operation::subtract_from;
    case Operation::divide: return Operation::divide_into;
    case Operation::less: return Operation::greater;
    case Operation::less_or_equal: return Operation::greater_or_equal;
    case Operation::greater: return Operation::less;
    case Operation::greater_or_equal: return Operation::less_or_equal;
    default: return operation;
  }
  // clang-format on
}

/// How many places on the stack it takes. A constant or variable can be an instruction's operand, and takes none.
uint32_t stack_needed(const Expression& value) {
  if (value.parts.size() != 2 || value.operation == Operation::apply_network) {
    uint32_t most = 0;
    for (const Expression& part : value.parts) most = max(most, stack_needed(part));
    return most;
  }
  const uint32_t left = stack_needed(value.parts[0]);
  const uint32_t right = stack_needed(value.parts[1]);
  const bool both_wait = left == right && !value.parts[0].parts.empty() && !value.parts[1].parts.empty();
  return both_wait ? left + 1 : max(left, right);
}

Instruction reading(const Expression& value, Operation operation, uint8_t flags) {
  return {operation,      static_cast<uint8_t>(flags | Instruction::reads), value.variable->variable, value.path, 0,
          value.arguments};
}

/// Joins the instruction before, if that only read a variable.
void append_operation(std::vector<Instruction>& code, Operation operation, double constant = 0, uint8_t flags = 0) {
  if (code.back().operation != Operation::keep) code.emplace_back();
  code.back().operation = operation;
  code.back().flags |= flags;
  code.back().constant = static_cast<float>(constant);
}

/// Leaves the expression's value in the machine. The first instruction gets `first_flags`.
void append_value(std::vector<Instruction>& code, const Expression& value, uint8_t first_flags = 0) {
  if (value.is_constant()) {
    return code.push_back(
        {.operation = Operation::replace, .flags = first_flags, .constant = static_cast<float>(value.constant)});
  }
  if (value.variable != nullptr) return code.push_back(reading(value, Operation::keep, first_flags));
  if (value.operation == Operation::apply_network) {
    for (uint32_t input = 0; input < value.parts.size(); ++input) {
      append_value(code, value.parts[input], input == 0 ? first_flags : 0);
      append_operation(code, Operation::keep_input, input);
    }
    return append_operation(code, value.operation, value.constant);
  }
  if (value.parts.size() == 1) {
    append_value(code, value.parts[0], first_flags);
    return append_operation(code, value.operation);
  }

  // The harder part goes first, which keeps the stack short (Sethi and Ullman, 1970).
  const auto difficulty = [](const Expression& part) {
    if (part.parts.empty()) return part.is_constant() ? 0U : 1U;
    return 2 + stack_needed(part);
  };
  const bool left_first = difficulty(value.parts[0]) >= difficulty(value.parts[1]);
  const Expression& later = value.parts[left_first ? 1 : 0];
  const Operation on_earlier = left_first ? value.operation : mirrored(value.operation);
  const Operation on_later = left_first ? mirrored(value.operation) : value.operation;
  append_value(code, value.parts[left_first ? 0 : 1], first_flags);
  if (later.is_constant()) return append_operation(code, on_earlier, later.constant);
  if (later.variable != nullptr) return code.push_back(reading(later, on_later, Instruction::takes_replaced));
  append_value(code, later, Instruction::pushes);
  append_operation(code, on_later, 0, Instruction::pops);
}

/// Lists the conditions that `and` joins, in the order written.
void list_terms(const Expression& cut, std::vector<const Expression*>& terms) {
  if (cut.operation != Operation::minimum) return terms.push_back(&cut);
  for (const Expression& part : cut.parts) list_terms(part, terms);
}

bool mentions(const Expression& value, bool (*is_wanted)(const CutVariable&)) {
  if (value.variable != nullptr) return is_wanted(*value.variable);
  return std::any_of(value.parts.begin(), value.parts.end(),
                     [&](const Expression& part) { return mentions(part, is_wanted); });
}

bool is_comparison(Operation operation) { return operation >= Operation::less && operation <= Operation::unequal; }

Term make_term(std::string_view name, const Expression& observable, Operation comparison, double constant) {
  return {.code = compile_value(name, observable),
          .comparison = comparison,
          .constant = static_cast<float>(constant),
          .reads_candidate = mentions(observable, [](const CutVariable& used) { return used.owner != "event"; })};
}

/// A condition that does not compare with a constant is its own observable.
Term term_of(std::string_view name, const Expression& condition) {
  if (is_comparison(condition.operation)) {
    const Expression& left = condition.parts[0];
    const Expression& right = condition.parts[1];
    if (right.is_constant()) return make_term(name, left, condition.operation, right.constant);
    if (left.is_constant()) return make_term(name, right, mirrored(condition.operation), left.constant);
  }
  return make_term(name, condition, Operation::greater, 0);
}

Expression joined(Operation operation, Expression left, Expression right) {
  return {.quantity = {.is_condition = true}, .operation = operation, .parts = {std::move(left), std::move(right)}};
}

/// A condition that needs no reconstruction, and holds if this one has the `outcome` whatever the reconstruction would
/// have found. Nothing if that can never be known. This is Kleene's logic of true, false and unknown.
std::optional<Expression> when_surely(const Expression& condition, bool outcome) {
  if (!needs_reconstruction(condition)) return outcome ? condition : joined(Operation::equal, condition, {});
  const Operation operation = condition.operation;
  const std::vector<Expression>& parts = condition.parts;
  // `not x` is `x == false`.
  if (operation == Operation::equal && parts[0].quantity.is_condition && parts[1].is_constant()) {
    return when_surely(parts[0], outcome == (parts[1].constant != 0));
  }
  if (operation != Operation::minimum && operation != Operation::maximum) return std::nullopt;

  const bool needs_both = (operation == Operation::minimum) == outcome;
  const std::optional<Expression> left = when_surely(parts[0], outcome), right = when_surely(parts[1], outcome);
  if (left && right) return joined(needs_both ? Operation::minimum : Operation::maximum, *left, *right);
  if (needs_both) return std::nullopt;
  return left ? left : right;
}

/// Adds terms that an event which was not reconstructed passes only if the condition surely holds. False if none could.
bool add_guards(std::vector<Term>& terms, std::string_view name, const Expression& condition) {
  const std::optional<Expression> sure = when_surely(condition, true);
  if (!sure) return false;
  for (const Variable stop : {Variable::event_is_filtered, Variable::event_is_too_large}) {
    const Expression is_stopped{.variable = &*std::ranges::find(cut_variables(), stop, &CutVariable::variable)};
    // Unlike `sure or not is_stopped`, this takes no more of the stack than `sure` does.
    terms.push_back(term_of(name, joined(Operation::greater_or_equal, *sure, is_stopped)));
  }
  return true;
}

}  // namespace

std::vector<Instruction> compile_value(std::string_view name, const Expression& value) {
  if (stack_needed(value) > CutStack::depth) {
    throw Error("the cut of {} holds more than {} intermediate results at once. Split it into terms joined by 'and'.",
                name, CutStack::depth + 1);
  }
  std::vector<Instruction> code;
  append_value(code, value);
  return code;
}

bool needs_reconstruction(const Expression& value) {
  return mentions(value, [](const CutVariable& used) { return used.needs_reconstruction; });
}

CompiledCut compile_cut(const Selection& selection) {
  CompiledCut compiled{selection.shape.source, selection.shape.source.type != CandidateType::event};
  std::vector<const Expression*> conditions;
  for (const Expression& cut : selection.cuts) list_terms(cut, conditions);
  for (const Expression* condition : conditions) {
    compiled.terms.push_back(term_of(selection.name, *condition));
    if (compiled.needs_reconstruction || !needs_reconstruction(*condition)) continue;
    compiled.needs_reconstruction = !add_guards(compiled.terms, selection.name, *condition);
  }
  return compiled;
}

}  // namespace blau
