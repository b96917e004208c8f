#include "engine_program.hpp"

#include <algorithm>
#include <deque>

#include "engine_messages.hpp"
#include "measure_clients.hpp"

namespace blau::offload {
namespace {

/// About half of them are being filled at any time.
constexpr uint32_t gpu_streams = 8;

struct DirectResult {
  std::vector<std::string> errors;
  /// A block for each table.
  Message tables;
};

std::unique_ptr<Engine> make_engine(const ServedSequence& served, const HardwareChoice& hardware) {
  EngineSettings settings{.events_per_batch = served.events_per_batch};
  for (const ServedTable& table : served.tables) settings.kept.push_back(table.name);
  return std::make_unique<Engine>(hardware.make_backend(), served.sequence, served.conditions, settings);
}

std::unique_ptr<Service> make_service(const Engine& engine, const ServedSequence& served,
                                      const ServerCommand& command) {
  return std::make_unique<EngineService>(engine, served.tables, command.hardware.stream_count(gpu_streams),
                                         command.longest_wait);
}

std::vector<DirectResult> run_directly(const Engine& engine, std::span<const ServedTable> tables,
                                       std::span<const EventWords> events) {
  std::vector<DirectResult> direct(events.size());
  run_events(engine, events, [&](const Results& results, uint32_t event, size_t index) {
    for (const std::string_view name : results.errors(event)) direct[index].errors.emplace_back(name);
    for (const ServedTable& table : tables) table.append(direct[index].tables, results, event);
  });
  return direct;
}

bool agrees(const EngineReply& reply, std::span<const ServedTable> tables, std::span<const DirectResult> direct) {
  if (reply.events() != direct.size()) return false;
  for (size_t event = 0; event < direct.size(); ++event) {
    if (reply.errors(event) != direct[event].errors) return false;
    Reader expected(direct[event].tables);
    for (const ServedTable& table : tables) {
      if (!are_equal(reply.row_bytes(event, table.name), expected.read_block())) return false;
    }
  }
  return true;
}

}  // namespace

void serve_sequence(const ServedSequence& served, const ServerCommand& command) {
  const std::unique_ptr<Engine> engine = make_engine(served, command.hardware);
  serve(*make_service(*engine, served, command), command);
}

void benchmark_sequence(const ServedSequence& served, const ServerCommand& command, std::span<const EventWords> events,
                        size_t events_per_request) {
  const std::unique_ptr<Engine> engine = make_engine(served, command.hardware);
  const std::vector<DirectResult> direct = run_directly(*engine, served.tables, events);

  Workload workload;
  std::deque<Message> requests;
  for (size_t first = 0; first < events.size(); first += events_per_request) {
    const size_t count = std::min(events_per_request, events.size() - first);
    workload.items.push_back({requests.emplace_back(encode_events(events.subspan(first, count))), count});
  }
  workload.is_right = [&](const Client& client, size_t item, Bytes reply) {
    const auto expected = std::span(direct).subspan(item * events_per_request, workload.items[item].events);
    return agrees(EngineReply(client, reply), served.tables, expected);
  };
  workload.direct_events_per_second =
      measure_events_per_second(*engine, events, command.hardware.stream_count(gpu_streams), command.seconds);
  measure_clients(workload, [&] { return make_service(*engine, served, command); }, command.seconds);
}

}  // namespace blau::offload
