#include "main/python/declarations.hpp"

#include <nlohmann/json.hpp>

#include "configuration/catalogue.hpp"
#include "configuration/configuration_json.hpp"
#include "configuration/sequences.hpp"
#include "host/selection/candidate_shape.hpp"
#include "host/selection/cut_terms.hpp"
#include "input/simulation/simulation.hpp"
#include "main/arrays/collections.hpp"

namespace blau {
namespace {

using Json = nlohmann::ordered_json;

Json parameter_json(const Port& port) {
  constexpr std::string_view types[] = {"float", "int", "bool"};
  return {{"type", types[static_cast<size_t>(port.type)]},
          {"default", shortest_value(port, port.default_value)},
          {"lowest", shortest_value(port, port.lowest)},
          {"highest", shortest_value(port, port.highest)},
          {"unit", port.unit},
          {"meaning", port.meaning}};
}

Json histogram_json(const Port& port) {
  return {{"bins", port.bins},
          {"lowest", shortest_value(port, port.lowest)},
          {"highest", shortest_value(port, port.highest)},
          {"unit", port.unit},
          {"meaning", port.meaning}};
}

Json algorithm_json(const AlgorithmInfo& algorithm) {
  Json json{{"purpose", algorithm.purpose}, {"parameters", Json::object()}, {"histograms", Json::object()}};
  for (const char* key : {"raw_inputs", "inputs", "optional_inputs", "outputs", "shared_outputs"}) {
    json[key] = Json::array();
  }
  for (const Port& port : algorithm.ports) {
    using enum Port::Kind;
    if (port.kind == parameter) json["parameters"][std::string(port.name)] = parameter_json(port);
    if (port.kind == histogram) json["histograms"][std::string(port.name)] = histogram_json(port);
    if (port.reads()) {
      json[port.is_raw ? "raw_inputs" : (port.kind == input ? "inputs" : "optional_inputs")].push_back(port.name);
    }
    if (port.writes()) json["outputs"].push_back(port.name);
    if (port.kind == shared_output) json["shared_outputs"].push_back(port.name);
  }
  return json;
}

}  // namespace

std::string declarations_json() {
  Json json{{"candidate_types", candidate_type_names()}};
  for (const AlgorithmInfo* algorithm : compiled_algorithms()) {
    json["algorithms"][std::string(algorithm->name)] = algorithm_json(*algorithm);
  }
  for (const ShippedSequence& shipped : shipped_sequences())
    json["sequences"][std::string(shipped.name)] = shipped.purpose;
  json["built_in_sequences"] = Json::array();
  for (const ShippedSequence& built_in : built_in_sequences()) json["built_in_sequences"].push_back(built_in.name);
  for (const auto& [name, in_cpp] : algorithm_structs()) json["algorithm_structs"][std::string(name)] = in_cpp;
  for (const auto& [name, in_cpp] : table_structs()) json["table_structs"][std::string(name)] = in_cpp;
  for (const CutVariable& variable : cut_variables()) {
    json["variables"].push_back({{"owner", variable.owner},
                                 {"name", std::string(variable.name) + std::string(variable.arguments)},
                                 {"unit", variable.quantity.unit()},
                                 {"meaning", variable.meaning}});
  }
  for (const SimulationSample& sample : simulation_samples()) json["samples"][sample.name] = sample.description;
  for (const Collection& collection : collections()) json["collections"].push_back(collection.name);
  return json.dump();
}

std::string cut_terms_json(const Menu& menu, const CandidateList& list) {
  Json terms = Json::array();
  for (const CutTerm& term : terms_of(menu, list)) {
    Json units = Json::object();
    for (const auto& [text, quantity] : term.values) units[text] = quantity.is_condition ? "" : quantity.unit();
    terms.push_back({{"text", term.text}, {"units", units}});
  }
  return terms.dump();
}

}  // namespace blau
