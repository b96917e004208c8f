#include "configuration/configuration.hpp"

#include "configuration/catalogue.hpp"
#include "configuration/sequence_file.hpp"
#include "configuration/sequences.hpp"
#include "device/selection/decisions.hpp"
#include "stream/error.hpp"

namespace blau {

bool Configuration::makes_decisions() const { return sequence.uses(Decisions::info.name); }

Step Configuration::selection_step() const {
  for (const Step& step : sequence.steps) {
    if (Sequence{.steps = {step}}.uses(Decisions::info.name)) return step;
  }
  return {};
}

void Configuration::add_reports() {
  if (sequence.uses(ReportedLines::info.name)) return;
  const AlgorithmInfo& algorithm = compiled_algorithm("report_candidates");
  // It must see the candidates that the lines saw.
  sequence.steps.push_back(
      {.algorithm = &algorithm, .name = std::string(algorithm.name), .inputs = selection_step().inputs});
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
  throw Error("there is no algorithm '{}'. {}", name, suggest(name, known));
}

bool is_path(std::string_view name) { return name.find_first_of("./") != std::string_view::npos; }

Configuration load_configuration(const std::string& name) {
  return is_path(name) ? read_sequence_file(name) : shipped_configuration(name);
}

}  // namespace blau
