#pragma once

// The planner's first half: which tables a list of steps uses, and from when to when. It runs in the compiler for a
// static sequence, and at start-up for every sequence.

#include <vector>

#include "stream/describe.hpp"

namespace blau {

struct TableFlow {
  std::string_view name;
  /// The first port that names it, which gives its type.
  const Port* port = nullptr;
  uint32_t first_step = 0;
  uint32_t last_step = 0;
  bool is_read = false;

  constexpr bool is_workspace() const { return port->kind == Port::Kind::workspace; }
};

struct FlowFault {
  enum class Kind { none, not_produced, produced_twice, wrong_type };
  Kind kind = Kind::none;
  uint32_t step = 0;
  std::string_view table;
};

struct DataFlow {
  std::vector<TableFlow> tables;
  FlowFault fault;

  /// The table's place in the list, or the list's length.
  constexpr size_t find(std::string_view name) const {
    size_t index = 0;
    while (index < tables.size() && (tables[index].name != name || tables[index].is_workspace())) ++index;
    return index;
  }

  constexpr FlowFault::Kind use(uint32_t step, const Port& port, std::string_view name) {
    const size_t index = find(name);
    if (index == tables.size()) {
      if (port.writes() || port.is_raw) tables.push_back({name, &port, step, step, port.reads()});
      return port.kind == Port::Kind::input && !port.is_raw ? FlowFault::Kind::not_produced : FlowFault::Kind::none;
    }
    TableFlow& table = tables[index];
    if (table.port->table.name != port.table.name) return FlowFault::Kind::wrong_type;
    const bool alternative = port.kind == Port::Kind::shared_output && table.port->kind == port.kind && !table.is_read;
    if (port.writes() && !alternative) return FlowFault::Kind::produced_twice;
    if (port.reads() && !port.is_raw && table.first_step == step) return FlowFault::Kind::not_produced;
    table.last_step = step;
    table.is_read = table.is_read || port.reads();
    return FlowFault::Kind::none;
  }
};

/// A step has an `algorithm`, and a `table_for(port)` that names the table which the port is connected to.
constexpr DataFlow trace_data_flow(const auto& steps) {
  DataFlow flow;
  for (uint32_t step = 0; step < steps.size(); ++step) {
    for (const Port& port : steps[step].algorithm->ports) {
      if (port.kind == Port::Kind::workspace) flow.tables.push_back({port.name, &port, step, step});
      if (!port.reads() && !port.writes()) continue;
      const std::string_view name = steps[step].table_for(port);
      flow.fault = {flow.use(step, port, name), step, name};
      if (flow.fault.kind != FlowFault::Kind::none) return flow;
    }
  }
  return flow;
}

}  // namespace blau
