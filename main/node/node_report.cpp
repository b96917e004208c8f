#include "main/node/node_report.hpp"

#include <nlohmann/json.hpp>

#include "host/output/run_tables.hpp"
#include "host/output/summary.hpp"

namespace blau {
namespace {

RunOutcome outcome_of(const Node& node) {
  const RunCounts counts = node.status().counts;
  return {.all = counts, .distinct = counts, .seconds = node.busy_time().count()};
}

}  // namespace

std::string node_tables(const Node& node) {
  const NodeStatus status = node.status();
  const PacketTrigger& trigger = node.trigger();
  std::string text =
      rate_table(status.counts, trigger.setup()->trigger.menu) + counter_table(status.counts, trigger.engine().plan());
  text += fmt::format("Decided {} events in {} packets. Refused {} packets, and passed over {} that came again.\n",
                      status.counts.events, status.packets, status.refused_packets, status.repeated_packets);
  for (const auto& [name, written] : status.written) {
    text += fmt::format("Stream {}: {} events, {:.1f} MB, {} files\n", name, written.events,
                        static_cast<double>(written.bytes) / 1e6, written.files);
  }
  if (trigger.shadow() != nullptr) {
    text += fmt::format("Shadow check: {} of {} events differ{}{}\n", status.shadow.different, status.shadow.checked,
                        status.shadow.different > 0 ? ", first " : "", status.shadow.first_different);
  }
  text += fmt::format("From taking a packet to acknowledging it: median {:.1f} ms, 99th percentile {:.1f} ms\n",
                      1000 * status.latencies.quantile(0.5), 1000 * status.latencies.quantile(0.99));
  return text + fmt::format("{:.6f} events/s\n", outcome_of(node).events_per_second());
}

std::string node_summary(const Node& node, const HardwareRequest& hardware) {
  using Json = nlohmann::ordered_json;
  const NodeStatus status = node.status();
  Json streams;
  for (const auto& [name, written] : status.written) {
    streams[name] = {{"events", written.events}, {"bytes", written.bytes}, {"files", written.files}};
  }
  const ShadowCounts& shadow = status.shadow;
  const Json own{
      {"packets", status.packets},
      {"refused_packets", status.refused_packets},
      {"repeated_packets", status.repeated_packets},
      {"mixed_packets", status.mixed_packets},
      {"refused_messages", status.refused_messages},
      {"refused_changes", status.refused_changes},
      {"latency_seconds", {{"median", status.latencies.quantile(0.5)}, {"p99", status.latencies.quantile(0.99)}}},
      {"streams", streams},
      {"shadow", {{"checked", shadow.checked}, {"different", shadow.different}, {"skipped", shadow.skipped}}}};
  return summary_json({.backend = uses_gpu(hardware) ? "cuda" : "cpu",
                       .device = status.device,
                       .sequence = status.sequence,
                       .hash = status.hash,
                       .menu = node.trigger().setup()->trigger.menu,
                       .outcome = outcome_of(node),
                       .more_members = Json{{"node", own}}.dump()});
}

}  // namespace blau
