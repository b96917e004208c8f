// blau-pixel-clusters and blau-strip-clusters.

#include <algorithm>

#include "commands/collisions.hpp"
#include "commands/commands.hpp"
#include "commands/driver.hpp"
#include "commands/plain_silicon.hpp"
#include "packing.hpp"

namespace blau::inline atlas {
namespace {

struct SensorKind {
  const char *job, *column, *row;
  uint32_t columns;
  std::vector<TrueHit> TrackerResponse::* hits;
};

constexpr SensorKind pixels{"pixel-clusters", "column", "row", max_columns, &TrackerResponse::pixels};
constexpr SensorKind strips{"strip-clusters", "side", "strip", 2, &TrackerResponse::strips};

Workload read_hits(const SensorKind& kind, const CsvTable& table) {
  const auto modules = table.whole_numbers("sensor", 0, max_modules - 1);
  const auto columns = table.whole_numbers(kind.column, 0, kind.columns - 1);
  const auto rows = table.whole_numbers(kind.row, 0, max_module_rows - 1);
  Workload workload{atlas_job(kind.job)};
  for (const auto& [number, lines] : rows_by_event(table)) {
    std::vector<Channel> channels;
    for (const size_t line : lines) channels.push_back(channel_at(modules[line], columns[line], rows[line]));
    workload.add(number, {pack_hit_stream(std::move(channels))});
  }
  return workload;
}

std::vector<TrueHit> simulate_hits(const SensorKind& kind, Dice& dice) {
  return simulate_tracker(simulate_pile_up(dice), dice).*kind.hits;
}

void print_hits(const SensorKind& kind, uint32_t events, uint64_t seed) {
  Dice dice(seed);
  fmt::print("event,sensor,{},{},particle\n", kind.column, kind.row);
  for (uint32_t event = 0; event < events; ++event) {
    for (const auto& [channel, particle] : simulate_hits(kind, dice)) {
      fmt::print("{},{},{},{},{}\n", event, module_of(channel), column_of(channel), row_of(channel), particle);
    }
  }
}

Workload simulated_workload(const SensorKind& kind) {
  Dice dice(1);
  Workload workload{atlas_job(kind.job)};
  for (int event = 0; event < 100; ++event) workload.add(event, {pack_true_hits(simulate_hits(kind, dice))});
  return workload;
}

TableCommand command_for(const SensorKind& kind) {
  return {.name = fmt::format("blau-{}", kind.job),
          .read = [&](const CsvTable& table) { return read_hits(kind, table); },
          .print_simulation = [&](uint32_t events, uint64_t seed) { print_hits(kind, events, seed); },
          .simulate = [&] { return simulated_workload(kind); }};
}

std::string pixel_lines(const Results& results, uint32_t event, int64_t number) {
  constexpr uint32_t steps = SiliconCluster::steps_per_channel;
  const auto clusters = results.rows<PixelClusters>(event);
  std::vector<Channel> centres;
  for (uint32_t row = 0; row < clusters.size(); ++row) {
    centres.push_back(channel_at(clusters[row].module, clusters[row].column / steps, clusters[row].row / steps));
  }
  std::sort(centres.begin(), centres.end());
  std::string text;
  for (const Channel centre : centres) {
    text += fmt::format("{},{},{},{}\n", number, module_of(centre), column_of(centre), row_of(centre));
  }
  return text;
}

std::string strip_lines(const Results& results, uint32_t event, int64_t number) {
  constexpr double steps = SiliconCluster::steps_per_channel;
  const auto clusters = results.rows<StripClusters>(event);
  std::string text;
  for (uint32_t row = 0; row < clusters.size(); ++row) {
    const SiliconCluster cluster = clusters[row];
    text += fmt::format("{},{},{:g},{:g},{}\n", number, cluster.module, cluster.column / steps, cluster.row / steps,
                        cluster.size);
  }
  return text;
}

}  // namespace

int pixel_clusters_command(int count, char** words) {
  TableCommand command = command_for(pixels);
  command.description = "Groups the pixels that touch, in a table of event,sensor,column,row.";
  command.columns = "event,sensor,column,row";
  command.lines = pixel_lines;
  command.benchmark = [](const Workload& workload, const HardwareChoice& hardware) {
    PlainSilicon plain;
    benchmark_against<PixelClusters>(workload, hardware,
                                     [&](const EventWords& event) -> auto& { return plain.pixel_clusters(event[0]); });
  };
  return command.run(count, words);
}

int strip_clusters_command(int count, char** words) {
  TableCommand command = command_for(strips);
  command.description = "Groups the strips that lie side by side, in a table of event,sensor,side,strip.";
  command.columns = "event,sensor,side,strip,width";
  command.lines = strip_lines;
  command.benchmark = [](const Workload& workload, const HardwareChoice& hardware) {
    PlainSilicon plain;
    benchmark_against<StripClusters>(workload, hardware,
                                     [&](const EventWords& event) -> auto& { return plain.strip_clusters(event[0]); });
  };
  return command.run(count, words);
}

}  // namespace blau::inline atlas
