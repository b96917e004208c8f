#include "host/output/summary.hpp"

#include <nlohmann/json.hpp>

#include "host/output/rate.hpp"

namespace blau {

std::string summary_json(const Summary& summary) {
  using Json = nlohmann::ordered_json;
  constexpr int format_version = 1;
  const RunCounts& counts = summary.outcome.all;
  const RunCounts& distinct = summary.outcome.distinct;
  Json lines = Json::object();
  for (size_t line = 0; line < summary.line_names.size(); ++line) {
    const Rate rate(distinct.fired(line), distinct.events, distinct.collision_reuse);
    lines[summary.line_names[line]] = {
        {"count", counts.fired(line)}, {"rate_hz", rate.hertz}, {"rate_error_hz", rate.error}};
  }
  Json json{{"version", format_version},
            {"backend", summary.backend},
            {"device", summary.device},
            {"sequence", summary.sequence},
            {"events", counts.events},
            {"selected", counts.selected},
            {"events_per_second", summary.outcome.events_per_second()},
            {"collision_reuse", distinct.collision_reuse},
            {"lines", lines},
            {"errors", counts.errors},
            {"counters", counts.counters}};
  if (!summary.physics.empty()) json["physics"] = Json::parse(summary.physics);
  // A sequence is named after its file, whose name need not be UTF-8.
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace blau
