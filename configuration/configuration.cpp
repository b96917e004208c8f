#include "configuration/configuration.hpp"

#include <algorithm>

#include "configuration/catalogue.hpp"
#include "configuration/sequence_file.hpp"
#include "configuration/sequences.hpp"
#include "device/selection/decisions.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

/// It must see the candidates that the lines saw.
void append_reader(Configuration& configuration, const AlgorithmInfo& algorithm) {
  configuration.sequence.steps.push_back(
      {.algorithm = &algorithm, .name = std::string(algorithm.name), .inputs = configuration.selection_step().inputs});
}

bool writes(const Step& step, std::string_view table) {
  return std::ranges::any_of(step.algorithm->ports,
                             [&](const Port& port) { return port.writes() && step.table_for(port) == table; });
}

bool runs(const Sequence& sequence, const AlgorithmInfo& algorithm) {
  return std::ranges::count(sequence.steps, &algorithm, &Step::algorithm) > 0;
}

/// For an algorithm that looks at each of its tables alone, and gets each as soon as it is made. One step at the end
/// would keep them all alive, and the larger pool would cost a GPU one of its streams.
void add_step_for_each_input(Sequence& sequence, const AlgorithmInfo& algorithm, std::string_view prefix) {
  for (const Port& input : algorithm.ports) {
    if (!input.reads()) continue;
    const auto last_writer = std::find_if(sequence.steps.rbegin(), sequence.steps.rend(),
                                          [&](const Step& step) { return writes(step, input.name); });
    if (last_writer == sequence.steps.rend()) continue;
    Step step{.algorithm = &algorithm, .name = fmt::format("{}_{}", prefix, input.name)};
    for (const Port& other : algorithm.ports) {
      if (other.reads() && &other != &input) step.inputs.emplace(other.name, "nothing");
    }
    sequence.steps.insert(last_writer.base(), std::move(step));
  }
}

/// It fills histograms, needs no table, and makes none.
bool is_monitor(const AlgorithmInfo& algorithm) {
  const auto ports_of = [&](Port::Kind kind) { return std::ranges::count(algorithm.ports, kind, &Port::kind); };
  return ports_of(Port::Kind::histogram) > 0 && ports_of(Port::Kind::input) == 0 &&
         std::ranges::none_of(algorithm.ports, &Port::writes);
}

}  // namespace

bool Configuration::makes_decisions() const { return sequence.uses(Decisions::info.name); }

Step Configuration::selection_step() const {
  for (const Step& step : sequence.steps) {
    if (Sequence{.steps = {step}}.uses(Decisions::info.name)) return step;
  }
  return {};
}

void Configuration::add_reports() {
  if (!sequence.uses(ReportedLines::info.name)) append_reader(*this, compiled_algorithm("report_candidates"));
}

void Configuration::add_dead_layer_count() {
  const AlgorithmInfo& algorithm = compiled_algorithm("count_dead_layers");
  if (!runs(sequence, algorithm)) add_step_for_each_input(sequence, algorithm, "watch");
}

void Configuration::add_monitoring() {
  for (const AlgorithmInfo* algorithm : compiled_algorithms()) {
    if (!is_monitor(*algorithm) || runs(sequence, *algorithm)) continue;
    if (algorithm->name == "monitor_occupancy") {
      add_step_for_each_input(sequence, *algorithm, "monitor");
    } else {
      append_reader(*this, *algorithm);
    }
  }
}

Configuration shipped_configuration(std::string_view name) {
  const ShippedSequence& shipped = shipped_sequence_named(name);
  if (!shipped.settings.empty()) return with_settings(shipped.make(name), shipped.settings);
  Configuration configuration{shipped.make(name)};
  if (!shipped.menu.empty()) add_shipped_menu(configuration, shipped.menu);
  return configuration;
}

const AlgorithmInfo& compiled_algorithm(std::string_view name) {
  std::vector<std::string> known;
  for (const AlgorithmInfo* algorithm : compiled_algorithms()) {
    if (algorithm->name == name) return *algorithm;
    known.emplace_back(algorithm->name);
  }
  throw Error("there is no algorithm '{}'. {} If it is a plugin's, list that in BLAU_PLUGINS.", name,
              suggest(name, known));
}

bool is_path(std::string_view name) { return name.find_first_of("./") != std::string_view::npos; }

Configuration load_configuration(const std::string& name) {
  return is_path(name) ? read_sequence_file(name) : shipped_configuration(name);
}

}  // namespace blau
