// blau-electron-chain.

#include "algorithms/regions.hpp"
#include "commands/commands.hpp"
#include "commands/driver.hpp"
#include "commands/showers.hpp"
#include "packing.hpp"

namespace blau::inline atlas {
namespace {

constexpr const char* job_name = "electron-chain";

struct ChainEvent {
  /// What it has besides its soft collisions.
  std::string_view truth;
  CalorimeterResponse calorimeter;
  TrackerResponse tracker;
};

/// Of ten events, one has an electron and one a photon.
ChainEvent simulate_event(uint32_t number, const std::vector<CellShape>& cells, Dice& dice) {
  std::vector<TrueParticle> particles = simulate_pile_up(dice);
  const std::string_view truth = number % 10 == 0 ? "electron" : number % 10 == 1 ? "photon" : "nothing";
  if (truth != "nothing") particles.push_back(simulate_electron(dice));
  if (truth == "photon") particles.back().charge = 0;
  return {truth, simulate_calorimeter(particles, cells, dice), simulate_tracker(particles, dice)};
}

void print_events(uint32_t events, uint64_t seed) {
  Dice dice(seed);
  const std::vector<CellShape> cells = barrel_cells();
  fmt::print("event,detector,channel,energy,truth\n");
  for (uint32_t number = 0; number < events; ++number) {
    const ChainEvent event = simulate_event(number, cells, dice);
    for (size_t cell = 0; cell < cells.size(); ++cell) {
      // The rest would make the table ten times as long, with noise that can only be terminal.
      const float energy = event.calorimeter.energies[cell];
      if (event.calorimeter.deposits[cell] == 0 && abs(energy) <= 2 * cells[cell].noise) continue;
      fmt::print("{},cell,{},{:.1f},{}\n", number, cell, energy, event.truth);
    }
    for (const TrueHit& hit : event.tracker.pixels) fmt::print("{},pixel,{},0,{}\n", number, hit.channel, event.truth);
    for (const TrueHit& hit : event.tracker.strips) fmt::print("{},strip,{},0,{}\n", number, hit.channel, event.truth);
  }
}

Workload simulated_workload() {
  Dice dice(1);
  const std::vector<CellShape> cells = barrel_cells();
  Workload workload{atlas_job(job_name)};
  for (uint32_t number = 0; number < 50; ++number) {
    const ChainEvent event = simulate_event(number, cells, dice);
    workload.add(number, {pack_cells(event.calorimeter.energies), pack_true_hits(event.tracker.pixels),
                          pack_true_hits(event.tracker.strips)});
  }
  return workload;
}

bool is_in(const BarrelTracker::Layers& layers, Channel channel) {
  const BarrelLayer& layer = layer_of(layers, module_of(channel));
  return module_of(channel) < layer.end_module() && column_of(channel) < layer.columns && row_of(channel) < layer.rows;
}

Workload read_events(const CsvTable& table) {
  constexpr BarrelTracker tracker;
  const size_t cells = barrel_cells().size();
  const std::vector<std::string>& detectors = table.texts("detector");
  const auto channels = table.whole_numbers("channel", 0, UINT32_MAX);
  const auto energies = table.numbers("energy", -CalorimeterCells::max_energy, CalorimeterCells::max_energy);
  Workload workload{atlas_job(job_name)};
  for (const auto& [number, rows] : rows_by_event(table, cells)) {
    std::vector<float> deposits(cells);
    std::vector<Channel> pixels, strips;
    for (const size_t row : rows) {
      const auto channel = static_cast<Channel>(channels[row]);
      if (detectors[row] == "cell" && channel < cells) {
        if (deposits[channel] != 0) table.refuse(row, "its event has this cell twice. Keep one of the rows.");
        deposits[channel] = energies[row];
      } else if (detectors[row] == "pixel" && is_in(tracker.pixel_layers, channel)) {
        pixels.push_back(channel);
      } else if (detectors[row] == "strip" && is_in(tracker.strip_layers, channel)) {
        strips.push_back(channel);
      } else {
        table.refuse(
            row, fmt::format("the barrel has no '{:.40}' {}. Give a cell, pixel or strip, numbered as in README.md.",
                             detectors[row], channel));
      }
    }
    workload.add(number,
                 {pack_cells(deposits), pack_hit_stream(std::move(pixels)), pack_hit_stream(std::move(strips))});
  }
  return workload;
}

std::string decision_line(const Results& results, uint32_t event, int64_t number) {
  return fmt::format("{},{},{},{},{}\n", number, results.rows<InterestRegions>(event).size(),
                     results.rows<HelixTracks>(event).size(), results.rows<RegionMatches>(event).size(),
                     results.status(event).stop == Stop::none ? 1 : 0);
}

/// There is no plain code for the chain, so it is checked against the CPU back end with one event in a batch.
void benchmark(const Workload& workload, const HardwareChoice& hardware) {
  std::vector<std::string> expected;
  run_workload(
      make_engine(workload.job, {.backend = "cpu", .events_per_batch = 1}), workload,
      [&](const Results& results, uint32_t event, size_t) { expected.push_back(decision_line(results, event, 0)); });
  const Engine engine = make_engine(workload.job, hardware);
  size_t with_region = 0, accepted = 0;
  run_workload(engine, workload, [&](const Results& results, uint32_t event, size_t index) {
    if (decision_line(results, event, 0) != expected[index]) {
      throw Error("event {} of {} has another result when it runs alone on the CPU. Please report this.",
                  workload.numbers[index], workload.origin);
    }
    with_region += results.rows<InterestRegions>(event).size() != 0 ? 1 : 0;
    accepted += results.status(event).stop == Stop::none ? 1 : 0;
  });
  fmt::print("{} events, {} with a region, {} accepted\n", workload.events.size(), with_region, accepted);
  print_engine_rate(engine, workload, hardware);
}

}  // namespace

int electron_chain_command(int count, char** words) {
  const TableCommand command{
      .name = "blau-electron-chain",
      .description =
          "Accepts events with a stiff track to an energetic cluster, in a table of event,detector,channel,energy.",
      .columns = "event,regions,tracks,matches,accepted",
      .read = read_events,
      .lines = decision_line,
      .print_simulation = print_events,
      .simulate = simulated_workload,
      .benchmark = benchmark};
  return command.run(count, words);
}

}  // namespace blau::inline atlas
