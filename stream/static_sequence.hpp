#pragma once

// Sequences that the compiler checks:
//
//   constexpr auto tracking = steps(step<Decode>(), step<FindTracks>());
//   constexpr auto twice = steps(tracking, step<FindTracks>("loose").writes<Tracks>("loose_tracks"));
//   Sequence sequence = checked_sequence<twice>("twice");

#include <algorithm>

#include "stream/data_flow.hpp"
#include "stream/sequence.hpp"

namespace blau {

struct StaticStep {
  struct Connection {
    std::string_view port, table;
    bool is_output = false;
  };

  const AlgorithmInfo* algorithm = nullptr;
  std::string_view name;
  std::array<Connection, 32> connections{};
  size_t connected = 0;

  template <class TableType>
  constexpr StaticStep reads(std::string_view table) const {
    return with({TableType::info.name, table, false});
  }

  template <class TableType>
  constexpr StaticStep writes(std::string_view table) const {
    return with({TableType::info.name, table, true});
  }

  constexpr std::string_view table_for(const Port& port) const {
    for (const Connection& connection : std::span(connections).first(connected)) {
      if (connection.port == port.name && connection.is_output == port.writes()) return connection.table;
    }
    return port.name;
  }

  constexpr StaticStep with(Connection connection) const {
    StaticStep copy = *this;
    copy.connections.at(copy.connected++) = connection;
    return copy;
  }

  Step plain() const {
    Step step{algorithm, std::string(name)};
    for (const Connection& connection : std::span(connections).first(connected)) {
      if (connection.is_output) step.write_to(connection.port, connection.table);
      if (!connection.is_output) step.read_from(connection.port, connection.table);
    }
    return step;
  }
};

template <class A>
constexpr StaticStep step(std::string_view name = A::name) {
  return {&algorithm_info<A>, name};
}

template <class Part>
inline constexpr size_t steps_in = 1;
template <size_t size>
inline constexpr size_t steps_in<std::array<StaticStep, size>> = size;

/// Joins steps, and lists of steps, into one list.
template <class... Parts>
constexpr auto steps(const Parts&... parts) {
  std::array<StaticStep, (steps_in<Parts> + ...)> all{};
  auto* next = all.data();
  const auto add = [&](const auto& part) {
    if constexpr (requires { part.size(); }) {
      next = std::copy(part.begin(), part.end(), next);
    } else {
      *next++ = part;
    }
  };
  (add(parts), ...);
  return all;
}

/// Text that the compiler prints in its error message.
template <size_t length>
struct TableName {
  char text[length + 1] = {};
  constexpr explicit TableName(std::string_view name) { std::copy(name.begin(), name.end(), text); }
};

template <TableName table, FlowFault::Kind fault>
constexpr void check_table() {
  static_assert(fault != FlowFault::Kind::not_produced, "nothing produces the input table named above");
  static_assert(fault != FlowFault::Kind::produced_twice, "the output table named above already exists");
  static_assert(fault != FlowFault::Kind::wrong_type, "the table named above holds rows of another type");
}

template <const auto& list>
Sequence checked_sequence(std::string_view name) {
  constexpr FlowFault fault = [] { return FlowFault(trace_data_flow(list).fault); }();
  check_table<TableName<fault.table.size()>(fault.table), fault.kind>();
  Sequence sequence{std::string(name)};
  for (const StaticStep& step : list) sequence.steps.push_back(step.plain());
  return sequence;
}

}  // namespace blau
