#include "stream/engine.hpp"

#include "stream/error.hpp"

namespace blau {

void Stream::process(const Batch& batch, const Consumer& consume) {
  uploaded_events_ = batch.size();
  if (batch.size() > 0) executor_->upload(batch);
  repeat(consume);
}

void Stream::repeat(const Consumer& consume) {
  // Busy events come in long spells, so parts stay small for a while, instead of failing again in every batch.
  constexpr uint32_t batches_before_growing = 16;
  if (++batches_since_change_ > batches_before_growing && part_events_ < uploaded_events_) set_part(2 * part_events_);

  for (uint32_t done = 0; done < uploaded_events_;) {
    const uint32_t events = std::min(part_events_, uploaded_events_ - done);
    const Results results = executor_->run(done, events, step_seconds_);
    if (results.overflowed()) {
      if (events == 1) throw std::logic_error("one event overflowed a table, so an algorithm claimed its rows twice");
      ++retries_;
      set_part((events + 1) / 2);
    } else {
      consume(results);
      done += events;
    }
  }
}

void Stream::set_part(uint32_t events) {
  part_events_ = events;
  batches_since_change_ = 0;
}

Engine::Engine(std::unique_ptr<Backend> backend, Sequence sequence, const Conditions& conditions,
               const EngineSettings& settings)
    : backend_(std::move(backend)),
      sequence_(std::move(sequence)),
      plan_(make_plan(sequence_, settings.events_per_batch, settings.pool_bytes, settings.kept)),
      profile_(settings.profile) {
  replace(conditions);
}

void Engine::replace(const Conditions& conditions) {
  std::map<std::string_view, const Conditions::Block*> needed;
  for (const Step& step : sequence_.steps) {
    for (const Port& port : step.algorithm->ports) {
      if (port.kind != Port::Kind::condition) continue;
      const auto found = conditions.blocks().find(port.name);
      if (found == conditions.blocks().end()) {
        throw Error("{} needs the condition {}. Add it to the engine's conditions.", step.name, port.name);
      }
      needed[port.name] = &found->second;
    }
  }
  // Each keeps its address, which the streams' steps hold.
  for (const auto& [name, block] : needed) {
    if (!conditions_.contains(name)) conditions_[name] = backend_->allocate_pool(block->bytes);
    backend_->place(*block, conditions_[name].get());
  }
}

Stream Engine::make_stream() const {
  auto pool = backend_->allocate_pool(plan_.pool_bytes);
  std::vector<BoundStep> steps;
  for (size_t step = 0; step < sequence_.steps.size(); ++step) steps.push_back(bind(step, pool.get()));
  auto executor = backend_->make_executor(plan_, pool.get(), std::move(steps));
  return {std::move(pool), std::move(executor), profile_ ? sequence_.steps.size() : 0};
}

Batch Engine::make_batch() const { return {plan_, backend_->allocate_input(plan_.input_words * sizeof(uint32_t) + 1)}; }

TableStorage Engine::locate(std::string_view table, size_t step, std::byte* pool) const {
  for (size_t input = 0; input < plan_.raw_tables.size(); ++input) {
    if (plan_.raw_tables[input]->name != table) continue;
    return {.columns = pool + plan_.input,
            .ranges = reinterpret_cast<Range*>(pool + plan_.input) + input * plan_.max_events,
            .capacity = plan_.input_words};
  }
  const PlannedTable* planned = plan_.find(table, step);
  if (planned == nullptr) return {};
  return {.columns = pool + planned->columns,
          .ranges = reinterpret_cast<Range*>(pool + planned->ranges),
          .claimed = reinterpret_cast<uint32_t*>(pool + planned->claimed),
          .capacity = planned->capacity};
}

BoundStep Engine::bind(size_t index, std::byte* pool) const {
  const Step& step = sequence_.steps[index];
  std::vector<Binding> bindings;
  for (const Port& port : step.algorithm->ports) {
    Binding& binding = bindings.emplace_back();
    if (port.row_bytes != 0) binding.table = locate(step.table_for(port), index, pool);
    if (port.kind == Port::Kind::condition) binding.condition = conditions_.at(port.name).get();
    if (port.kind == Port::Kind::parameter) binding.value = step.value_of(port);
    if (port.kind == Port::Kind::fault || port.kind == Port::Kind::counter) binding.total = plan_.total_of(port);
    if (port.kind == Port::Kind::histogram) {
      binding.cells = reinterpret_cast<uint32_t*>(pool + plan_.find_histogram(port.name)->cells);
    }
  }
  const Launch launch{.batch = reinterpret_cast<BatchState*>(pool),
                      .statuses = reinterpret_cast<EventStatus*>(pool + plan_.statuses),
                      .order = reinterpret_cast<uint32_t*>(pool + plan_.order),
                      .spill = {.columns = pool + plan_.spill,
                                .claimed = reinterpret_cast<uint32_t*>(pool + plan_.spill_claims) + index,
                                .capacity = plan_.spill_units}};
  return {step.name, step.algorithm, step.algorithm->bind(bindings), launch};
}

}  // namespace blau
