#include "main/arrays/candidate_columns.hpp"

#include <set>

#include "device/selection/cut_variables.hpp"

namespace blau {
namespace {

void write_value(const ListWriter<Candidate>& list, const std::string& name, const Quantity& quantity,
                 const std::function<float(Candidate)>& value_of) {
  if (quantity.is_condition) return list.field(name, [&](Candidate candidate) { return value_of(candidate) != 0; });
  list.field(name, value_of);
}

/// The types of its tracks and photons.
void collect_part_types(const CandidateShape& shape, std::set<CandidateType>& types) {
  for (const CandidateShape& daughter : shape.daughters) collect_part_types(daughter, types);
  const CandidateType type = shape.source.type;
  if (!shape.daughters.empty() || type == CandidateType::event) return;
  types.insert(type == CandidateType::jet ? CandidateType::track : type);
}

/// For each collection that parts come from, their places in it.
void write_parts(const ListWriter<Candidate>& list, const CandidateShape& shape, const HostEvent& event) {
  std::set<CandidateType> types;
  collect_part_types(shape, types);
  for (const CandidateType type : types) {
    const std::string collection = type == CandidateType::track ? "long_tracks" : std::string(name_of(type)) + "s";
    list.list_field(collection, [&](Candidate whole) {
      std::vector<int32_t> rows;
      for (const Candidate part : event.parts_of(whole)) {
        if (part.type == type) rows.push_back(part.row);
      }
      return rows;
    });
  }
}

}  // namespace

void write_variables(const ListWriter<Candidate>& list, std::string_view owner, const EventView& event) {
  for (const CutVariable& variable : cut_variables()) {
    if (variable.owner != owner || !variable.arguments.empty()) continue;
    write_value(list, std::string(variable.name), variable.quantity, [&](Candidate candidate) {
      return candidate_variable(event, {.variable = variable.variable}, candidate);
    });
  }
}

void write_candidates(Columns& columns, const CompiledProbe& probe, HostEvent& event) {
  const EventView& view = event.view();
  const ListWriter list(columns, probe.name(), probe.candidates(view));
  if (probe.has_all_variables()) {
    write_variables(list, probe.shape().owner(), view);
    if (has_vertex(probe.shape().source.type)) {
      list.field("x", [&](Candidate pair) { return view.pair(pair).position.x; });
      list.field("y", [&](Candidate pair) { return view.pair(pair).position.y; });
    }
  }
  for (const CompiledProbe::Value& value : probe.values()) {
    write_value(list, value.name, value.quantity,
                [&](Candidate candidate) { return probe.evaluate(value.code, view, candidate); });
  }
  write_parts(list, probe.shape(), event);
  if (event.truth() != nullptr) list.field("is_signal", [&](Candidate whole) { return event.is_signal(whole); });
}

}  // namespace blau
