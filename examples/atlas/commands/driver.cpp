#include "commands/driver.hpp"

namespace blau::inline atlas {
namespace {

constexpr double engine_seconds = 1;

std::string usage_of(const TableCommand& command) {
  return fmt::format(
      "Usage: {0} TABLE.csv\n"
      "       {0} simulate [--events N] [--seed N]\n"
      "       {0} benchmark [TABLE.csv]\n\n"
      "{1}\nPrints {2}. TABLE.csv may be compressed by gzip, or - for standard input.",
      command.name, command.description, command.columns);
}

void print_simulation(const TableCommand& command, const Arguments& arguments) {
  uint32_t events = 1;
  uint64_t seed = 1;
  const CommandLine line{
      .usage = fmt::format("Usage: {} simulate [OPTIONS]\n\nPrints a table of simulated events.", command.name),
      .examples = fmt::format("  {} simulate --events 2 > table.csv", command.name),
      .options = {{"events", "n", "N", "How many (1)",
                   [&](const auto& text) { events = parse_count(text, 1, 100000); }},
                  {"seed", "", "N", "Of the random numbers (1)", [&](const auto& text) { seed = parse_count(text); }}},
      .take_operand = [](const std::string& text) {
        throw Error("simulate prints its table, and has no use for '{}'. Save it with > FILE.", text);
      }};
  if (line.parse(arguments)) command.print_simulation(events, seed);
}

Workload read_workload(const TableCommand& command, const std::string& path) {
  Workload workload = command.read(CsvTable(path));
  workload.origin = path == "-" ? "standard input" : path;
  return workload;
}

/// It prints nothing unless every event succeeds.
void print_results(const TableCommand& command, const Workload& workload, const HardwareChoice& hardware) {
  std::string text = command.columns + "\n";
  run_workload(make_engine(workload.job, hardware), workload,
               [&](const Results& results, uint32_t event, size_t index) {
                 text += command.lines(results, event, workload.numbers[index]);
               });
  std::fputs(text.c_str(), stdout);
}

void follow_arguments(const TableCommand& command, const Arguments& arguments) {
  const std::string first = arguments.empty() ? "" : arguments[0];
  if (first == "simulate") return print_simulation(command, {arguments.begin() + 1, arguments.end()});
  const bool is_benchmark = first == "benchmark";
  HardwareChoice hardware;
  Arguments paths;
  const CommandLine line{.usage = usage_of(command),
                         .examples = fmt::format("  {0} simulate > table.csv\n  {0} table.csv", command.name),
                         .options = hardware.options(),
                         .take_operand = [&](const std::string& path) { paths.push_back(path); }};
  if (!line.parse({arguments.begin() + (is_benchmark ? 1 : 0), arguments.end()})) return;
  if (paths.size() > 1 || (paths.empty() && !is_benchmark)) {
    throw Error("{0} reads one table, and was given {1}. See {0} --help.", command.name, paths.size());
  }
  const Workload workload = paths.empty() ? command.simulate() : read_workload(command, paths[0]);
  if (is_benchmark) return command.benchmark(workload, hardware);
  print_results(command, workload, hardware);
}

}  // namespace

int TableCommand::run(int count, char** words) const {
  return run_main(count, words, [this](const Arguments& arguments) { follow_arguments(*this, arguments); });
}

std::map<int64_t, std::vector<size_t>> rows_by_event(const CsvTable& table, size_t fixed_words) {
  constexpr size_t max_words = 256 << 20;
  const auto events = table.has_optional("event") ? table.whole_numbers("event", 0, int64_t{1} << 53)
                                                  : std::vector<int64_t>(table.rows());
  std::map<int64_t, std::vector<size_t>> rows;
  for (size_t row = 0; row < events.size(); ++row) {
    rows[events[row]].push_back(row);
    if (rows.size() * fixed_words > max_words) table.refuse(row, "the events so far take 1 GiB. Split the table.");
  }
  return rows;
}

Engine make_engine(const AtlasJob& job, const HardwareChoice& hardware) {
  const EngineSettings settings{.events_per_batch = hardware.batch_size(job.events_per_gpu_batch, 16),
                                .kept = job.kept};
  return {hardware.make_backend(), job.sequence, job.conditions, settings};
}

void run_workload(const Engine& engine, const Workload& workload, const EventConsumer& consume) {
  std::map<std::string_view, uint64_t> counters;
  run_events(engine, workload.events, [&](const Results& results, uint32_t event, size_t index) {
    if (const auto errors = results.errors(event); !errors.empty()) {
      throw Error("{}: event {} gave {}. Keep it within the limits in README.md, or leave it out.", workload.origin,
                  workload.numbers[index], errors[0]);
    }
    if (event == results.begin()) {
      for (const Results::Total& total : results.totals()) counters[total.name] += total.count;
    }
    consume(results, event, index);
  });
  for (const auto& [name, count] : counters) {
    fmt::print(stderr, "warning: {}: {} searches met the limit {}. See README.md.\n", workload.origin, count, name);
  }
}

double print_engine_rate(const Engine& engine, const Workload& workload, const HardwareChoice& hardware) {
  const double rate = measure_events_per_second(engine, workload.events, hardware.stream_count(), engine_seconds);
  fmt::print("engine: {:.0f} events/s, transfers included, with {} streams on {}\n", rate, hardware.stream_count(),
             engine.device_name());
  return rate;
}

void print_rate_against_plain(double engine_rate, const Workload& workload,
                              const std::function<void(const EventWords&)>& plain) {
  const auto pass = [&] {
    for (const EventWords& event : workload.events) plain(event);
  };
  const double rate = static_cast<double>(workload.events.size()) * measure_plain_passes_per_second(pass);
  fmt::print("plain code: {:.0f} events/s on one core\nratio: {:.2f}\n", rate, engine_rate / rate);
}

}  // namespace blau::inline atlas
