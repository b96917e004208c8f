#include "stream/sequence.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "stream/data_flow.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

const Port& find_port(const Step& step, std::string_view name, std::string_view what, bool (*is_wanted)(const Port&)) {
  std::vector<std::string> known;
  for (const Port& port : step.algorithm->ports) {
    if (!is_wanted(port)) continue;
    if (port.name == name) return port;
    known.emplace_back(port.name);
  }
  throw Error("{} has no {} '{}'. {}", step.name, what, name, suggest(name, known));
}

const Port& find_parameter(const Step& step, std::string_view name) {
  return find_port(step, name, "parameter", [](const Port& port) { return port.kind == Port::Kind::parameter; });
}

std::string describe_values(const Port& parameter) {
  if (parameter.type == Port::Type::boolean) return "true or false";
  std::string text = parameter.type == Port::Type::integer ? "a whole number" : "a number";
  constexpr double unbounded = 2e9;
  if (parameter.lowest > -unbounded) text += fmt::format(" from {:g}", parameter.lowest);
  if (parameter.highest < unbounded) text += fmt::format(" up to {:g}", parameter.highest);
  if (!parameter.unit.empty()) text += fmt::format(", in {} and without the unit", parameter.unit);
  return text;
}

void check_ranges(const Step& step) {
  for (const Port& low : step.algorithm->ports) {
    if (low.kind != Port::Kind::parameter || !low.name.starts_with("min_")) continue;
    for (const Port& high : step.algorithm->ports) {
      const bool is_partner = high.name.starts_with("max_") && high.name.substr(4) == low.name.substr(4);
      if (is_partner && step.value_of(low) > step.value_of(high)) {
        throw Error("{}.{} is {:g}, which is above its {} of {:g}. Change either.", step.name, low.name,
                    step.value_of(low), high.name, step.value_of(high));
      }
    }
  }
}

bool writes(const Step& step, std::string_view table) {
  return std::ranges::any_of(step.algorithm->ports,
                             [&](const Port& port) { return port.writes() && step.table_for(port) == table; });
}

/// Whether a table is made from any output of the producer.
bool builds_on(const std::vector<Step>& steps, std::string_view table, const Step& producer) {
  return std::ranges::any_of(steps, [&](const Step& step) {
    return writes(step, table) && std::ranges::any_of(step.algorithm->ports, [&](const Port& port) {
             return port.reads() && writes(producer, step.table_for(port));
           });
  });
}

/// The outputs of one step may point into each other, so what reads one of them must not take another from a stranger.
void check_siblings(const std::vector<Step>& steps, const Step& producer, const Step& reader) {
  std::string_view taken, passed_over, instead;
  for (const Port& output : producer.algorithm->ports) {
    for (const Port& input : reader.algorithm->ports) {
      if (!output.writes() || !input.reads() || input.name != output.name) continue;
      if (reader.table_for(input) == producer.table_for(output)) {
        taken = producer.table_for(output);
      } else if (!builds_on(steps, reader.table_for(input), producer)) {
        passed_over = producer.table_for(output);
        instead = input.name;
      }
    }
  }
  if (taken.empty() || passed_over.empty()) return;
  throw Error("{} reads {} from {}, but not {}, which belongs with it. List {} with its input {} connected to that.",
              reader.name, taken, producer.name, passed_over, reader.name, instead);
}

}  // namespace

std::string_view Step::table_for(const Port& port) const {
  const auto& connections = port.writes() ? outputs : inputs;
  const auto found = connections.find(port.name);
  return found == connections.end() ? port.name : found->second;
}

double Step::value_of(const Port& parameter) const {
  const auto found = parameters.find(parameter.name);
  return found == parameters.end() ? parameter.default_value : found->second;
}

void Step::set(std::string_view parameter, double value) {
  const Port& port = find_parameter(*this, parameter);
  // The limits are floats, so a value that is typed just as one of them may lie a little beyond it.
  const bool is_real = port.type == Port::Type::real;
  const double stored = is_real && abs(value) <= std::numeric_limits<float>::max() ? static_cast<float>(value) : value;
  if (!(stored >= port.lowest && stored <= port.highest) || (!is_real && value != std::floor(value))) {
    throw Error("{}.{} cannot be {}. Give {}.", name, parameter, value, describe_values(port));
  }
  parameters[std::string(parameter)] = value;
}

void Step::set(std::string_view parameter, std::string_view text) {
  const Port& port = find_parameter(*this, parameter);
  if (port.type == Port::Type::boolean && (text == "true" || text == "false")) {
    return set(parameter, text == "true" ? 1.0 : 0.0);
  }
  double value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) {
    throw Error("{}.{} cannot be '{}'. Give {}.", name, parameter, text, describe_values(port));
  }
  set(parameter, value);
}

void Step::read_from(std::string_view port, std::string_view table) {
  find_port(*this, port, "input", [](const Port& candidate) { return candidate.reads() && !candidate.is_raw; });
  inputs[std::string(port)] = table;
}

void Step::write_to(std::string_view port, std::string_view table) {
  find_port(*this, port, "output", [](const Port& candidate) { return candidate.writes(); });
  outputs[std::string(port)] = table;
}

void Sequence::set(std::string_view assignment) {
  const size_t equals = assignment.find('=');
  const size_t dot = assignment.find('.');
  if (equals == std::string_view::npos || dot > equals) {
    throw Error("'{}' sets no parameter. Write ALGORITHM.PARAMETER=VALUE.", assignment);
  }
  step_named(assignment.substr(0, dot))
      .set(assignment.substr(dot + 1, equals - dot - 1), assignment.substr(equals + 1));
}

Step& Sequence::step_named(std::string_view step_name) {
  std::vector<std::string> known;
  for (Step& step : steps) {
    if (step.name == step_name) return step;
    known.push_back(step.name);
  }
  throw Error("the sequence {} has no algorithm '{}'. {}", name, step_name, suggest(step_name, known));
}

void Sequence::validate() const {
  if (steps.empty()) throw Error("the sequence {} is empty. Give it at least one algorithm.", name);
  std::set<std::string_view> names;
  for (const Step& step : steps) {
    if (!names.insert(step.name).second) {
      throw Error("the sequence {} has two steps called {}. Give the second another name.", name, step.name);
    }
    check_ranges(step);
  }
  const FlowFault fault = trace_data_flow(steps).fault;
  const std::string& step = steps[fault.step].name;
  switch (fault.kind) {
    case FlowFault::Kind::none:
      break;
    case FlowFault::Kind::not_produced:
      throw Error("in the sequence {}, {} reads {}, which nothing produces. Put its producer before it.", name, step,
                  fault.table);
    case FlowFault::Kind::produced_twice:
      throw Error("in the sequence {}, {} writes {}, which already exists. Give its output another name.", name, step,
                  fault.table);
    case FlowFault::Kind::wrong_type:
      throw Error("in the sequence {}, {} is connected to {}, which holds other rows. Choose a table of its type.",
                  name, step, fault.table);
  }
  for (size_t reader = 0; reader < steps.size(); ++reader) {
    for (size_t producer = 0; producer < reader; ++producer) check_siblings(steps, steps[producer], steps[reader]);
  }
}

bool Sequence::uses(std::string_view table_or_condition) const {
  return std::any_of(steps.begin(), steps.end(), [&](const Step& step) {
    return std::any_of(step.algorithm->ports.begin(), step.algorithm->ports.end(), [&](const Port& port) {
      if (port.kind == Port::Kind::condition) return port.name == table_or_condition;
      const bool is_certain = port.writes() || port.is_raw;
      return is_certain && step.table_for(port) == table_or_condition;
    });
  });
}

}  // namespace blau
