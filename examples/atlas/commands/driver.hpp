#pragma once

// What the commands have in common: the command line, running a job, and timing it against plain code.

#include <cstring>

#include "atlas_jobs.hpp"
#include "program/csv_table.hpp"
#include "program/runner.hpp"
#include "stream/error.hpp"

namespace blau::inline atlas {

/// Events, and the job that is to run on them.
struct Workload {
  AtlasJob job;
  std::vector<EventWords> events;
  /// What the table calls each event.
  std::vector<int64_t> numbers;
  std::string origin = "the simulation";

  void add(int64_t number, EventWords words) {
    numbers.push_back(number);
    events.push_back(std::move(words));
  }
};

struct TableCommand {
  std::string name, description;
  /// Of the table that it prints.
  std::string columns;
  std::function<Workload(const CsvTable&)> read;
  /// The lines for one event, which the table calls `number`.
  std::function<std::string(const Results&, uint32_t event, int64_t number)> lines;
  std::function<void(uint32_t events, uint64_t seed)> print_simulation;
  /// The benchmark's own input.
  std::function<Workload()> simulate;
  std::function<void(const Workload&, const HardwareChoice&)> benchmark;

  int run(int count, char** words) const;
};

/// The rows of each event, by its number. A table without the column `event` is event 0. It refuses so many events that
/// `fixed_words` for each would fill the memory.
std::map<int64_t, std::vector<size_t>> rows_by_event(const CsvTable& table, size_t fixed_words = 0);

Engine make_engine(const AtlasJob& job, const HardwareChoice& hardware);

/// Throws an Error for an event that passes a limit or is damaged, and warns of searches that were cut short.
void run_workload(const Engine& engine, const Workload& workload, const EventConsumer& consume);

/// Prints the engine's rate, and returns it.
double print_engine_rate(const Engine& engine, const Workload& workload, const HardwareChoice& hardware);

void print_rate_against_plain(double engine_rate, const Workload& workload,
                              const std::function<void(const EventWords&)>& plain);

/// plain(event) gives the rows that the engine's table must have, bit for bit.
template <class TableType>
void benchmark_against(const Workload& workload, const HardwareChoice& hardware, auto&& plain) {
  const Engine engine = make_engine(workload.job, hardware);
  size_t compared = 0;
  run_workload(engine, workload, [&](const Results& results, uint32_t event, size_t index) {
    const auto found = results.rows<TableType>(event);
    const auto& expected = plain(workload.events[index]);
    bool is_same = found.size() == expected.size();
    for (uint32_t row = 0; is_same && row < found.size(); ++row) {
      const auto own = found[row];
      is_same = std::memcmp(&own, &expected[row], sizeof own) == 0;
    }
    if (!is_same) {
      throw Error("the engine and the plain code give different {} for event {} of {}. Please report this.",
                  TableType::info.name, workload.numbers[index], workload.origin);
    }
    compared += found.size();
  });
  fmt::print("{} {} in {} events, all as the plain code gives them\n", compared, TableType::info.name,
             workload.events.size());
  print_rate_against_plain(print_engine_rate(engine, workload, hardware), workload,
                           [&](const EventWords& event) { plain(event); });
}

}  // namespace blau::inline atlas
