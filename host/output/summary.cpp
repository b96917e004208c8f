#include "host/output/summary.hpp"

#include <nlohmann/json.hpp>

namespace blau {

std::string summary_json(const Summary& summary) {
  using Json = nlohmann::ordered_json;
  constexpr int format_version = 1;
  const RunCounts& counts = summary.outcome.all;
  Json json{{"version", format_version},
            {"backend", summary.backend},
            {"device", summary.device},
            {"sequence", summary.sequence},
            {"events", counts.events},
            {"selected", 0},
            {"events_per_second", summary.outcome.events_per_second()},
            {"lines", Json::object()},
            {"errors", counts.errors},
            {"counters", counts.counters}};
  if (!summary.physics.empty()) json["physics"] = Json::parse(summary.physics);
  // A sequence is named after its file, whose name need not be UTF-8.
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace blau
