#include "host/output/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/output/rate.hpp"
#include "host/selection/compiled_menu.hpp"

namespace blau {
namespace {

using Json = nlohmann::ordered_json;

/// The count has every repetition. The rest is from each event once.
Json rates_json(uint64_t count, const KeptEvents& kept, const RunCounts& distinct) {
  const Rate rate = event_rate(kept.events, distinct), alone = event_rate(kept.exclusive, distinct);
  const Rate bytes = bandwidth(kept, distinct);
  return {{"count", count},
          {"rate_hz", rate.value},
          {"rate_error_hz", rate.error},
          {"exclusive_rate_hz", alone.value},
          {"exclusive_rate_error_hz", alone.error},
          {"bytes_per_second", bytes.value},
          {"bytes_per_second_error", bytes.error}};
}

Json step_seconds_json(const Summary& summary) {
  Json json = Json::object();
  const std::vector<double>& seconds = summary.outcome.step_seconds;
  if (std::ranges::none_of(seconds, [](double time) { return time > 0; })) return json;
  for (size_t step = 0; step < summary.steps.size(); ++step) json[summary.steps[step].name] = seconds.at(step);
  return json;
}

Json monitoring_json(const RunCounts& counts) {
  Json json;
  for (const auto& [name, histogram] : counts.histograms) {
    const std::vector<uint64_t>& cells = histogram.cells;
    json[name] = {{"unit", histogram.unit},
                  {"lowest", histogram.lowest},
                  {"highest", histogram.highest},
                  {"below", cells.front()},
                  {"counts", std::vector(cells.begin() + 1, cells.end() - 1)},
                  {"above", cells.back()}};
  }
  return json;
}

/// A further member of the summary, with a line for each figure. The library's layout would have one for each number.
std::string member_text(const std::string& key, const Json& figures) {
  std::string lines;
  for (const auto& item : figures.items()) {
    lines += fmt::format("{}\n  {}: {}", lines.empty() ? "" : ",", Json(item.key()).dump(), item.value().dump());
  }
  return fmt::format(",\n \"{}\": {{{}\n }}", key, lines);
}

}  // namespace

std::string summary_json(const Summary& summary) {
  constexpr int format_version = 1;
  const RunCounts& counts = summary.outcome.all;
  const RunCounts& distinct = summary.outcome.distinct;
  Json lines = Json::object();
  for (size_t line = 0; line < summary.menu.line_names.size(); ++line) {
    lines[summary.menu.line_names[line]] = rates_json(counts.kept_by(line).events, distinct.kept_by(line), distinct);
  }
  Json json{{"version", format_version},
            {"backend", summary.backend},
            {"device", summary.device},
            {"ranks", summary.ranks},
            {"sequence", summary.sequence},
            {"configuration_hash", summary.hash},
            {"events", counts.events},
            {"selected", counts.selected.events},
            {"events_per_second", summary.outcome.events_per_second()},
            {"batches", counts.batches},
            {"uploaded_bytes", summary.outcome.uploaded_bytes},
            {"collision_reuse", distinct.collision_reuse},
            {"lines", lines},
            {"all_lines", rates_json(counts.selected.events, distinct.selected, distinct)},
            {"physics_lines", rates_json(counts.physics.events, distinct.physics, distinct)},
            {"errors", counts.errors},
            {"counters", counts.counters}};
  if (const Json seconds = step_seconds_json(summary); !seconds.empty()) json["step_seconds"] = seconds;
  if (!summary.physics.empty()) json["physics"] = Json::parse(summary.physics);
  // A sequence is named after its file, whose name need not be UTF-8.
  std::string text = json.dump(1, ' ', false, Json::error_handler_t::replace);
  text.erase(text.rfind("\n}"));
  if (!counts.histograms.empty()) text += member_text("monitoring", monitoring_json(counts));
  if (!summary.binned.empty()) text += member_text("binned", Json::parse(summary.binned));
  const Json more = summary.more_members.empty() ? Json::object() : Json::parse(summary.more_members);
  for (const auto& item : more.items()) text += member_text(item.key(), item.value());
  return text + "\n}\n";
}

}  // namespace blau
