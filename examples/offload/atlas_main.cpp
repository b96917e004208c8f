// blau-offload-atlas: serves one of the jobs of examples/atlas.

#include "atlas_jobs.hpp"
#include "atlas_tables.hpp"
#include "commands/showers.hpp"
#include "engine_program.hpp"
#include "packing.hpp"
#include "stream/error.hpp"

namespace blau::offload {
namespace {

/// With the raw tables that the sequence reads, which in every job come in this order.
EventWords simulate_event(const Sequence& sequence, bool has_electron, Dice& dice) {
  std::vector<TrueParticle> particles = simulate_pile_up(dice);
  if (has_electron) particles.push_back(simulate_electron(dice));
  const TrackerResponse tracker = simulate_tracker(particles, dice);
  EventWords event;
  if (sequence.uses("raw_cells")) {
    event.push_back(pack_cells(simulate_calorimeter(particles, barrel_cells(), dice).energies));
  }
  if (sequence.uses("raw_pixels")) event.push_back(pack_true_hits(tracker.pixels));
  if (sequence.uses("raw_strips")) event.push_back(pack_true_hits(tracker.strips));
  if (sequence.uses("raw_space_points")) {
    std::vector<Position> points(tracker.points.size());
    std::ranges::transform(tracker.points, points.begin(), &TruePoint::at);
    event.push_back(pack_space_points(points));
  }
  return event;
}

void benchmark(const ServedSequence& served, const ServerCommand& command) {
  if (!command.operands.empty()) throw Error("the benchmark makes its own events. Give it no file.");
  Dice dice(1);
  std::vector<EventWords> events;
  while (events.size() < 64) events.push_back(simulate_event(served.sequence, events.size() % 5 == 0, dice));
  // One request from each client fills a batch.
  benchmark_sequence(served, command, events, std::max(1U, served.events_per_batch / 16));
}

void run(const Arguments& arguments) {
  std::string name = "pixel-clusters";
  const CommandLine program{
      .usage =
          "Usage: blau-offload-atlas SOCKET [OPTIONS]\n       blau-offload-atlas benchmark [OPTIONS]\n\n"
          "Runs a job of the ATLAS example on the events that other processes send.",
      .examples = "  blau-offload-atlas atlas.socket --job topo-clusters",
      .options = {
          {"job", "", "NAME", "What to serve (pixel-clusters)", [&](const std::string& text) { name = text; }}}};
  ServerCommand command;
  if (!command.parse(arguments, program)) return;
  const AtlasJob job = atlas_job(name);
  ServedSequence served{.sequence = job.sequence,
                        .conditions = job.conditions,
                        .tables = atlas_tables(),
                        .events_per_batch = command.hardware.batch_size(job.events_per_gpu_batch, 16)};
  std::erase_if(served.tables, [&](const ServedTable& table) { return std::ranges::count(job.kept, table.name) == 0; });
  if (command.is_benchmark) return benchmark(served, command);
  serve_sequence(served, command);
}

}  // namespace
}  // namespace blau::offload

int main(int count, char** words) { return blau::run_main(count, words, blau::offload::run); }
