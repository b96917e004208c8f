#include "engine_service.hpp"

#include "stream/error.hpp"

namespace blau::offload {
namespace {

void append_event(Message& reply, const Results& results, uint32_t event, std::span<const ServedTable> tables) {
  std::string errors;
  for (const std::string_view name : results.errors(event)) errors.append(errors.empty() ? "" : " ").append(name);
  append_block(reply, bytes_of(errors));
  for (const ServedTable& table : tables) table.append(reply, results, event);
}

}  // namespace

EngineService::EngineService(const Engine& engine, std::vector<ServedTable> tables, uint32_t streams,
                             Clock::duration longest_wait)
    : engine_(engine),
      tables_(std::move(tables)),
      queue_({.events = engine.plan().max_events, .longest_wait = longest_wait}, streams,
             std::bind_front(&EngineService::serve, this)) {
  for (const ServedTable& table : tables_) {
    const PlannedTable* planned = engine.plan().find(table.name);
    if (planned == nullptr || !planned->is_kept) {
      throw Error("the engine keeps no table {}. Serve only what its sequence makes, and keep that.", table.name);
    }
  }
  while (workers_.size() < streams) workers_.push_back({engine.make_stream(), engine.make_batch()});
}

std::string EngineService::description() const {
  std::string text = fmt::format("service engine\nsequence {}\n", engine_.sequence().name);
  for (const Port* input : engine_.plan().raw_tables) text += fmt::format("input {}\n", input->name);
  for (const ServedTable& table : tables_) text += fmt::format("table {} {}\n", table.name, table.row_bytes);
  return text;
}

void EngineService::submit(const Request& request) {
  const size_t inputs = engine_.plan().raw_tables.size();
  Reader reader(request.bytes());
  Part part{.events = reader.read(), .bytes = request.bytes().size()};
  if (part.events == 0 || part.events > max_request_events) {
    throw Error("the request has {} events. Send 1 to {}.", part.events, max_request_events);
  }
  while (part.inputs.size() < part.events * inputs) {
    const size_t bytes = part.inputs.emplace_back(reader.read_block()).size();
    if (bytes % word_bytes != 0) throw Error("an input has {} bytes. Send whole words.", bytes);
  }
  if (reader.left() > 0) throw Error("the request goes on after its last event. Give each event {} inputs.", inputs);
  queue_.add(request, std::move(part));
}

void EngineService::serve(size_t worker, std::span<const Waiting> group) {
  // Results come in the order of the events, even if the group needs several batches.
  auto answering = group.begin();
  size_t answered_events = 0;
  Message reply;
  const auto consume = [&](const Results& results) {
    for (uint32_t event = results.begin(); event < results.end(); ++event) {
      // One that is past the limit will be refused, so it need not grow.
      if (reply.size() <= client_slots.bytes) append_event(reply, results, event, tables_);
      if (++answered_events < answering->part.events) continue;
      answering->request.reply(reply);
      ++answering;
      answered_events = 0;
      reply.clear();
    }
  };
  Batch& batch = workers_[worker].batch;
  const auto launch = [&] {
    ++batches_;
    workers_[worker].stream.process(batch, consume);
    batch.clear();
  };

  const size_t tables = batch.inputs().size();
  for (const auto& [request, part] : group) {
    for (size_t event = 0; event < part.events; ++event) {
      while (!batch.copy_event(std::span(part.inputs).subspan(event * tables, tables))) launch();
    }
  }
  launch();
}

}  // namespace blau::offload
