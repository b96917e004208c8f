#include "main/node/metrics.hpp"

#include <prometheus/text_serializer.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace blau {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;
using Labels = std::vector<ClientMetric::Label>;

constexpr double no_bound = std::numeric_limits<double>::infinity();

/// A file's name need not be UTF-8, and Prometheus would then refuse the whole answer.
std::string as_utf8(const std::string& text) {
  using Json = nlohmann::json;
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

/// A family comes to be with its first sample.
class Families {
public:
  void counter(const char* name, const char* help, uint64_t count, Labels labels = {}) {
    add(name, help, MetricType::Counter, std::move(labels)).counter.value = static_cast<double>(count);
  }

  void gauge(const char* name, const char* help, auto value, Labels labels = {}) {
    add(name, help, MetricType::Gauge, std::move(labels)).gauge.value = static_cast<double>(value);
  }

  ClientMetric::Histogram& histogram(const char* name, const char* help, Labels labels = {}) {
    return add(name, help, MetricType::Histogram, std::move(labels)).histogram;
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

private:
  ClientMetric& add(const char* name, const char* help, MetricType type, Labels labels) {
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) family = families_.insert(family, {name, help, type});
    return family->metric.emplace_back(ClientMetric{.label = std::move(labels)});
  }

  std::vector<prometheus::MetricFamily> families_;
};

void add_state(Families& all, const NodeStatus& status) {
  all.gauge("blau_info", "What runs, and where", 1,
            {{"sequence", as_utf8(status.sequence)}, {"hash", status.hash}, {"device", as_utf8(status.device)}});
  for (const NodeState state : {NodeState::not_ready, NodeState::ready, NodeState::running, NodeState::error}) {
    all.gauge("blau_state", "1 for the state that the node is in", state == status.state,
              {{"state", std::string(name_of(state))}});
  }
  all.gauge("blau_run", "The run of the latest packet", status.run);
}

void add_flow(Families& all, const NodeStatus& status) {
  all.counter("blau_events_total", "Events decided", status.counts.events);
  all.counter("blau_kept_events_total", "Events that fired any line", status.counts.selected.events);
  all.counter("blau_packets_total", "Packets decided", status.packets);
  all.counter("blau_refused_packets_total", "Packets that were malformed or too large", status.refused_packets);
  all.counter("blau_repeated_packets_total", "Packets that came again, and were passed over", status.repeated_packets);
  all.counter("blau_mixed_packets_total", "Packets with events of several runs", status.mixed_packets);
  all.counter("blau_refused_messages_total", "Control messages that were ignored", status.refused_messages);
  all.counter("blau_refused_changes_total", "Runs whose menu or conditions were wrong", status.refused_changes);
  all.gauge("blau_packets_in_flight", "Packets taken, and not yet acknowledged", status.packets_in_flight);
  all.gauge("blau_buffer_used_bytes", "Room that packets take up", status.used_buffer_bytes);
  all.gauge("blau_buffer_bytes", "All the room for packets", status.buffer_bytes);
  for (const auto& [name, written] : status.written) {
    const Labels stream{{"stream", name}};
    all.counter("blau_written_events_total", "Events that are safe on the disk", written.events, stream);
    all.counter("blau_written_bytes_total", "Their size", written.bytes, stream);
    all.counter("blau_written_files_total", "Files finished", written.files, stream);
  }
  const ShadowCounts& shadow = status.shadow;
  all.counter("blau_shadow_checked_total", "Events that were run again on the CPU", shadow.checked);
  all.counter("blau_shadow_different_total", "Those with another result", shadow.different);
  all.counter("blau_shadow_skipped_total", "Events that the shadow check had no time for", shadow.skipped);
}

void add_latencies(Families& all, const Latencies& latencies) {
  constexpr size_t bins_in_bucket = 4;
  auto& histogram = all.histogram("blau_packet_latency_seconds", "From taking a packet to acknowledging it");
  histogram = {latencies.count, latencies.sum_seconds};
  uint64_t below = 0;
  for (size_t bin = 0; bin + 1 < Latencies::bins; ++bin) {
    below += latencies.counts[bin];
    if ((bin + 1) % bins_in_bucket == 0) histogram.bucket.push_back({below, Latencies::upper_edge(bin)});
  }
  histogram.bucket.push_back({latencies.count, no_bound});
}

void add_counts(Families& all, const NodeStatus& status, const Plan& plan) {
  for (size_t line = 0; line < status.line_names.size(); ++line) {
    all.counter("blau_line_events_total", "Events that fired the line", status.counts.kept_by(line).events,
                {{"line", status.line_names[line]}});
  }
  for (const Port* port : plan.totals) {
    if (port == nullptr) continue;
    const Labels name{{"name", std::string(port->name)}};
    const auto count_in = [&](const auto& raised) {
      return raised.contains(port->name) ? raised.at(name[0].value) : 0;
    };
    if (port->kind == Port::Kind::fault) {
      all.counter("blau_errors_total", "Damage met in the data", count_in(status.counts.errors), name);
    } else {
      all.counter("blau_counted_total", "What the algorithms count, such as searches that met a limit",
                  count_in(status.counts.counters), name);
    }
  }
}

void add_beam(Families& all, const NodeStatus& status) {
  const auto add_given = [&](const char* axis, float position) {
    all.gauge("blau_given_beam_position_mm", "The beam line of the conditions", position, {{"axis", axis}});
  };
  add_given("x", status.beam_line.x);
  add_given("y", status.beam_line.y);
  if (!status.measured_beam) return;
  const auto add_measured = [&](const char* axis, const BeamCoordinate& beam) {
    all.gauge("blau_beam_position_mm", "The mean position of recent large vertices", beam.position, {{"axis", axis}});
    all.gauge("blau_beam_position_error_mm", "Its statistical error", beam.error, {{"axis", axis}});
    all.gauge("blau_beam_width_mm", "Their spread, with their resolution", beam.width, {{"axis", axis}});
  };
  add_measured("x", status.measured_beam->x);
  add_measured("y", status.measured_beam->y);
  all.gauge("blau_beam_vertices", "Their number", status.measured_beam->vertices);
}

/// The device keeps no sums, so each value counts as the centre of its bin.
void add_histogram(Families& all, const Port& port, const HistogramCounts& counts) {
  const std::string name(port.name);
  all.gauge("blau_distribution_info", "What each distribution is of", 1,
            {{"name", name}, {"unit", counts.unit}, {"meaning", std::string(port.meaning)}});
  auto& histogram = all.histogram("blau_distribution", "The histograms that the device fills", {{"name", name}});
  for (size_t cell = 0; cell < counts.cells.size(); ++cell) {
    histogram.sample_count += counts.cells[cell];
    histogram.sample_sum += static_cast<double>(counts.cells[cell]) * counts.centre(cell);
    histogram.bucket.push_back({histogram.sample_count, cell <= counts.bins() ? counts.upper_edge(cell) : no_bound});
  }
}

}  // namespace

std::string metrics_text(const NodeStatus& status, const Plan& plan) {
  Families all;
  add_state(all, status);
  add_flow(all, status);
  add_latencies(all, status.latencies);
  add_counts(all, status, plan);
  add_beam(all, status);
  for (const PlannedHistogram& planned : plan.histograms) {
    const Port& port = *planned.port;
    const auto filled = status.counts.histograms.find(port.name);
    add_histogram(all, port, filled == status.counts.histograms.end() ? empty_histogram(port) : filled->second);
  }
  return all.text();
}

}  // namespace blau
