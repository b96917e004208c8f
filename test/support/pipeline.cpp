#include "support/pipeline.hpp"

#include <cstdlib>

#include "host/event/bank_packer.hpp"
#include "input/open_events.hpp"
#include "input/simulation/simulation.hpp"
#include "stream/engine.hpp"

namespace blau::test {

bool is_testing_gpu() {
  const char* choice = std::getenv("BLAU_TEST_BACKEND");
  return choice != nullptr && std::string_view(choice) == "cuda";
}

std::unique_ptr<Backend> test_backend() { return is_testing_gpu() ? make_cuda_backend(0) : make_cpu_backend(); }

std::vector<RawEvent> read_events(const std::filesystem::path& file) {
  std::vector<RawEvent> events;
  const auto source = open_events({file.string()});
  while (auto event = source->next()) events.push_back(std::move(*event));
  return events;
}

std::vector<RawEvent> simulate_events(const Geometry& geometry, uint32_t count, const std::string& sample) {
  const Simulation simulation(geometry, {.sample = sample});
  std::vector<RawEvent> events;
  for (uint32_t number = 1; number <= count; ++number) events.push_back(simulation.simulate(number));
  return events;
}

Totals run_sequence(const Sequence& sequence, const Conditions& conditions, std::span<const RawEvent> events,
                    const EventVisitor& visit, uint32_t events_per_batch, std::unique_ptr<Backend> backend) {
  EngineSettings settings{.events_per_batch = events_per_batch};
  for (const Step& step : sequence.steps) {
    for (const Port& port : step.algorithm->ports) {
      if (port.writes()) settings.kept.emplace_back(step.table_for(port));
    }
  }
  const Engine engine(std::move(backend), sequence, conditions, settings);
  Stream stream = engine.make_stream();
  Batch batch = engine.make_batch();
  BankPacker packer(batch.inputs());
  Totals totals;
  for (size_t first = 0; first < events.size(); first += batch.size()) {
    batch.clear();
    for (const RawEvent& event : events.subspan(first)) {
      if (!packer.add(event, batch)) break;
    }
    stream.process(batch, [&](const Results& results) {
      for (const Results::Total& total : results.totals()) totals[std::string(total.name)] += total.count;
      for (uint32_t event = results.begin(); event < results.end(); ++event) visit(results, event, first + event);
    });
  }
  return totals;
}

}  // namespace blau::test
