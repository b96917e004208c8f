#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "benchmark.hpp"
#include "program/csv_table.hpp"
#include "stream/error.hpp"
#include "udp_link.hpp"

namespace blau {
namespace {

using Value = const std::string&;

std::atomic<bool> is_interrupted = false;

/// A command that reads no table.
bool parse(const char* usage, const char* example, std::initializer_list<std::vector<Option>> groups,
           const Arguments& arguments) {
  CommandLine command{usage, example, {}, [](Value word) { throw Error("'{}' is no option. See --help.", word); }};
  for (const std::vector<Option>& group : groups)
    command.options.insert(command.options.end(), group.begin(), group.end());
  return command.parse(arguments);
}

std::vector<Option> options_of(Beam& beam) {
  return {{"events", "n", "N", "Distinct events (2000)",
           [&](Value text) { beam.events = parse_count(text, 1, 1'000'000); }},
          {"rings", "", "N", "In each (1)", [&](Value text) { beam.rings = parse_count(text, 0, max_rich_rings); }},
          {"seed", "", "N", "Of the random numbers (1)", [&](Value text) { beam.seed = parse_count(text); }}};
}

std::vector<Option> options_of(TriggerTimes& times) {
  const auto store = [](std::chrono::microseconds& time) {
    return [&time](Value text) { time = std::chrono::microseconds(parse_count(text, 0, 60'000'000)); };
  };
  return {{"wait", "", "US", "Launch a batch that is not full after so long (100)", store(times.longest_wait)},
          {"deadline", "", "US", "Accept an event that is not decided after so long (1000)", store(times.deadline)}};
}

std::vector<Option> pace_options(double& events_per_second, double& seconds) {
  return {{"rate", "", "HZ", "Events a second (as many as can be sent)",
           [&](Value text) { events_per_second = parse_positive(text); }},
          {"seconds", "", "S", "Repeat the events for so long", [&](Value text) { seconds = parse_positive(text); }}};
}

/// Without a column `event` the table is one event, and without a column `time` all its hits are in time.
std::map<int64_t, std::vector<uint32_t>> read_events(const CsvTable& table) {
  constexpr double largest = 1e6;
  const std::vector<double> x = table.numbers("x"), y = table.numbers("y");
  const std::vector<double> times =
      table.has_optional("time") ? table.numbers("time") : std::vector<double>(table.rows());
  const std::vector<int64_t> numbers =
      table.has_optional("event") ? table.whole_numbers("event", 0, UINT32_MAX) : std::vector<int64_t>(table.rows());
  std::map<int64_t, std::vector<uint32_t>> events;
  for (size_t row = 0; row < table.rows(); ++row) {
    std::vector<uint32_t>& words = events[numbers[row]];
    if (words.size() == RawRichHits::info.max_rows) {
      table.refuse(
          row, fmt::format("its event has over {} hits. Tell the events apart in a column 'event'.", max_rich_hits));
    }
    for (const double value : {x[row], y[row], times[row]}) {
      if (abs(value) > largest)
        table.refuse(row, fmt::format("{} is too large. Give mm, and ns from the event's time.", value));
      words.push_back(bit_cast<uint32_t>(static_cast<float>(value)));
    }
  }
  return events;
}

void fit(const Arguments& arguments) {
  RingSettings settings;
  std::vector<std::string> paths;
  const CommandLine command{
      "Usage: blau-rings HITS.csv [OPTIONS]\n       blau-rings simulate|serve|send|benchmark [OPTIONS]\n\n"
      "Finds rings in NA62's RICH, from a table with the columns x and y in mm, and perhaps time in ns and event.",
      "  blau-rings event.csv\n  blau-rings simulate -n 10 --rings 3 | blau-rings -", settings.options(),
      [&](Value path) { paths.push_back(path); }};
  if (!command.parse(arguments)) return;
  if (paths.size() != 1) throw Error("name one table of hits. See --help.");
  const CsvTable table(paths[0]);
  std::vector<std::string> labels;
  std::vector<EventWords> events;
  for (auto& [number, words] : read_events(table)) {
    labels.push_back(table.has("event") ? fmt::format("{},", number) : "");
    events.push_back({std::move(words)});
  }
  const auto engine = make_ring_engine(settings, RichInput::hits, settings.hardware.batch_size(4096, 64));
  fmt::print("{}x,y,radius\n", table.has("event") ? "event," : "");
  run_events(*engine, events, [&](const Results& results, uint32_t event, size_t index) {
    const auto rings = results.rows<RichRings>(event);
    for (uint32_t row = 0; row < rings.size(); ++row) {
      fmt::print("{}{},{},{}\n", labels[index], rings[row].x, rings[row].y, rings[row].radius);
    }
  });
}

void simulate(const Arguments& arguments) {
  Beam beam;
  bool prints_rings = false;
  const Option truth{"truth", "", "", "Print the true rings instead", [&](Value) { prints_rings = true; }};
  if (!parse("Usage: blau-rings simulate [OPTIONS]\n\nPrints the hits of simulated events.",
             "  blau-rings simulate -n 100 --rings 2", {options_of(beam), {truth}}, arguments)) {
    return;
  }
  const std::shared_ptr<const RichTubes> tubes = nominal_tubes();
  RichSimulation simulation(*tubes, beam.seed);
  fmt::print("{}\n", prints_rings ? "event,x,y,radius,hits" : "event,readout_channel,x,y,time,ring");
  for (uint32_t number = 0; number < beam.events; ++number) {
    const RichEvent event = simulation.next(beam.rings);
    for (int index = 0; prints_rings && index < std::ssize(event.rings); ++index) {
      const auto [x, y, radius] = event.rings[index];
      fmt::print("{},{},{},{},{}\n", number, x, y, radius, std::ranges::count(event.hits, index, &SimulatedHit::ring));
    }
    for (const auto& [channel, time, ring] : std::span(event.hits).first(prints_rings ? 0 : event.hits.size())) {
      fmt::print("{},{},{},{},{},{}\n", number, channel, tubes->by_channel[channel].x, tubes->by_channel[channel].y,
                 time, ring);
    }
  }
}

void serve(const Arguments& arguments) {
  RingSettings settings;
  TriggerTimes times;
  std::string own, target;
  const std::vector<Option> addresses{
      {"listen", "", "[HOST:]PORT", "For packets, on loopback unless a host is named", [&](Value text) { own = text; }},
      {"to", "", "[HOST:]PORT", "Where the decisions go", [&](Value text) { target = text; }}};
  if (!parse("Usage: blau-rings serve --listen PORT --to PORT [OPTIONS]\n\nDecides on events that arrive by UDP, and "
             "prints its counts when it is stopped.",
             "  blau-rings serve --single --listen 7000 --to 7001", {addresses, options_of(times), settings.options()},
             arguments)) {
    return;
  }
  if (own.empty() || target.empty()) throw Error("it needs both --listen and --to. See --help.");
  const auto engine = make_ring_engine(settings, RichInput::fragments, settings.hardware.batch_size(1024, 64));
  UdpLink link(own);
  link.aim_at(target);
  RingTrigger trigger(*engine, settings.hardware.stream_count(), times, link);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { is_interrupted = true; });
  fmt::print(stderr, "Listening on {}\n", link.address());
  fmt::print("{}\n", trigger.run(is_interrupted).json());
}

void send(const Arguments& arguments) {
  Beam beam;
  std::string target;
  double events_per_second = 0, seconds = 0;
  const Option address{"to", "", "PORT", "Where the trigger listens", [&](Value text) { target = text; }};
  if (!parse(
          "Usage: blau-rings send --to PORT [OPTIONS]\n\nSends simulated events by UDP to a trigger on this machine.",
          "  blau-rings send --to 7000 --rate 100000 --seconds 10",
          {{address}, options_of(beam), pace_options(events_per_second, seconds)}, arguments)) {
    return;
  }
  if (target.empty()) throw Error("it needs --to. See --help.");
  UdpLink link("0");
  link.aim_at(target);
  fmt::print("Sent {} events\n", send_fragments(beam.fragments(*nominal_tubes()), link, events_per_second, seconds));
}

void benchmark(const Arguments& arguments) {
  RingSettings settings;
  Beam beam;
  TriggerTimes times;
  double events_per_second = 0, seconds = 1;
  if (!parse("Usage: blau-rings benchmark [OPTIONS]\n\nTimes simulated events for several sizes of batch, from memory "
             "and over loopback, for a second each.",
             "  blau-rings benchmark --single > speed.csv",
             {options_of(beam), options_of(times), pace_options(events_per_second, seconds), settings.options()},
             arguments)) {
    return;
  }
  print_benchmark(settings, beam, times, events_per_second, seconds);
}

void dispatch(const Arguments& arguments) {
  const std::map<std::string, void (*)(const Arguments&)> commands{
      {"simulate", simulate}, {"serve", serve}, {"send", send}, {"benchmark", benchmark}};
  const auto found = arguments.empty() ? commands.end() : commands.find(arguments.front());
  found == commands.end() ? fit(arguments) : found->second({arguments.begin() + 1, arguments.end()});
}

}  // namespace
}  // namespace blau

int main(int count, char** words) { return blau::run_main(count, words, blau::dispatch); }
