#include <fmt/format.h>

#include "make_constants.hpp"
#include "plain_loop.hpp"
#include "program/runner.hpp"
#include "simulate.hpp"
#include "stream/error.hpp"
#include "stream/static_sequence.hpp"
#include "weigh_ecal_samples.hpp"

namespace blau::cms {
namespace {

constexpr auto multifit_steps = steps(step<FitEcalAmplitudes>(), step<MakeEcalHits>());
constexpr auto weights_steps = steps(step<WeighEcalSamples>());

struct Request {
  std::string path;
  ConstantFiles files;
  uint32_t max_rounds = default_max_rounds;
  HardwareChoice hardware;

  /// False if the user only asked for the help.
  bool parse(const Arguments& arguments, const std::string& usage, const std::string& examples) {
    const auto table = [](const char* name, const char* help, std::string& to) {
      return Option{name, "", "TABLE", help, [&to](const std::string& text) { to = text; }};
    };
    std::vector<Option> options{
        table("crystals", "Each crystal's pedestals, noise, gain ratios, calibration or template", files.crystals),
        table("shape", "The shape of every pulse: time in ns, and value", files.shape),
        table("correlation", "The noise correlation, by part and gain", files.correlation),
        table("endcap-covariance", "The covariance of the endcap template's points", files.endcap_covariance),
        {"max-rounds", "", "N", "The most fits of one crystal (50)",
         [this](const std::string& text) { max_rounds = parse_count(text, 1, 1000); }}};
    for (const Option& option : hardware.options()) options.push_back(option);
    const auto take_path = [this](const std::string& text) {
      if (!path.empty()) throw Error("'{}' and '{}' are two tables of pulses. Give one.", path, text);
      path = text;
    };
    return CommandLine{usage, examples, options, take_path}.parse(arguments);
  }
};

Engine make_engine(const Request& request, const PulseTable& pulses, std::shared_ptr<EcalConstants> constants,
                   uint32_t events_per_batch) {
  Sequence sequence =
      pulses.is_upgrade() ? checked_sequence<weights_steps>("weights") : checked_sequence<multifit_steps>("multifit");
  for (Step& step : sequence.steps) step.set("holds_signals", pulses.holds_signals ? 1. : 0.);
  if (!pulses.is_upgrade()) sequence.step_named(FitEcalAmplitudes::name).set("max_rounds", request.max_rounds);
  Conditions conditions;
  conditions.add(std::move(constants));
  const std::vector<std::string> kept{std::string(EcalHits::info.name), std::string(EcalMultifits::info.name)};
  return {request.hardware.make_backend(), sequence, conditions, {.events_per_batch = events_per_batch, .kept = kept}};
}

Reconstruction reconstruct(const Engine& engine, const PulseTable& pulses) {
  Reconstruction all;
  run_events(engine, pulses.events, [&](const Results& results, uint32_t event, size_t /*index*/) {
    const auto hits = results.rows<EcalHits>(event);
    const auto fits = results.rows<EcalMultifits>(event);
    for (uint32_t row = 0; row < hits.size(); ++row) all.hits.push_back(hits[row]);
    for (uint32_t row = 0; row < fits.size(); ++row) all.fits.push_back(fits[row]);
  });
  return all;
}

void print_hit(const Hit& hit) {
  std::vector<const char*> flags;
  if ((hit.flags & saturated) != 0) flags.push_back("saturated");
  if ((hit.flags & poor_fit) != 0) flags.push_back("poor_fit");
  if ((hit.flags & unsettled) != 0) flags.push_back("unsettled");
  const std::string time = (hit.flags & untimed) != 0 ? "" : fmt::format("{:.3f}", hit.time_ns);
  fmt::print("{},{},{},{}", hit.amplitude, hit.energy_gev, time, fmt::join(flags, " "));
}

void print_fit(const Multifit& fit) {
  const std::span amplitudes(fit.amplitudes);
  fmt::print(",{},{},{},{}", fit.chi2, fit.rounds, fmt::join(amplitudes.first(in_time_crossing), ","),
             fmt::join(amplitudes.subspan(in_time_crossing + 1), ","));
}

void run_table(const Arguments& arguments) {
  Request request;
  const char* usage =
      "Usage: blau-multifit [OPTION...] PULSES\n"
      "       blau-multifit simulate|benchmark [OPTION...]\n\n"
      "Prints the amplitude, energy and time of each pulse in a table of CMS ECAL samples, as CSV.\n"
      "Ten samples get the multifit, and sixteen the weights method. '-' is standard input.";
  if (!request.parse(arguments, usage, "  blau-multifit simulate -n 100 > pulses.csv\n  blau-multifit pulses.csv"))
    return;
  if (request.path.empty()) throw Error("no table of pulses was named. Name one, or see --help.");
  const PulseTable pulses = read_pulses(request.path);
  const Engine engine =
      make_engine(request, pulses, make_constants(pulses, request.files), request.hardware.batch_size(512, 16));
  const Reconstruction result = reconstruct(engine, pulses);

  const char* of_fit = ",chi2,rounds,before5,before4,before3,before2,before1,after1,after2,after3,after4";
  fmt::print("amplitude,energy,time,flags{}\n", pulses.is_upgrade() ? "" : of_fit);
  for (size_t row = 0; row < result.hits.size(); ++row) {
    print_hit(result.hits[row]);
    if (!pulses.is_upgrade()) print_fit(result.fits[row]);
    fmt::print("\n");
  }
}

void run_simulation(const Arguments& arguments) {
  using Value = const std::string&;
  SimulationSettings settings;
  const CommandLine command{
      .usage =
          "Usage: blau-multifit simulate [OPTION...]\n\nPrints a table of digitised pulses with pile-up, and their "
          "truth.",
      .examples = "  blau-multifit simulate -n 1000 --upgrade > pulses.csv",
      .options = {{"", "n", "N", "Pulses (75848, one for each crystal)",
                   [&](Value text) { settings.rows = parse_count(text, 1); }},
                  {"seed", "", "N", "Of the random numbers (1)",
                   [&](Value text) { settings.seed = parse_count(text); }},
                  {"upgrade", "", "", "Sixteen samples, 6.25 ns apart", [&](Value) { settings.is_upgrade = true; }}},
      .take_operand = [](Value text) { throw Error("simulate reads no file. Leave out '{}'.", text); }};
  if (command.parse(arguments)) print_simulated_pulses(settings);
}

void measure(const Request& request, PulseTable pulses) {
  // Every timed event is then a full one.
  if (pulses.rows % crystals_per_event != 0) pulses.events.pop_back();
  pulses.rows = pulses.events.size() * crystals_per_event;
  const auto constants = make_constants(pulses, request.files);
  Reconstruction plain;
  const auto plain_pass = [&] { reconstruct_plainly(pulses, *constants, request.max_rounds, plain); };
  const double plain_rate = static_cast<double>(pulses.rows) * measure_plain_passes_per_second(plain_pass);

  // On the CPU too a batch holds a whole calorimeter, and so the same mixture of pulses as the plain loop has.
  const Engine engine =
      make_engine(request, pulses, constants, request.hardware.batch_size(2048, max_crystals / crystals_per_event));
  if (reconstruct(engine, pulses) != plain)
    throw Error("the engine's results differ from the plain loop's. Please report it.");
  const uint32_t streams = request.hardware.stream_count();
  const double rate = crystals_per_event * measure_events_per_second(engine, pulses.events, streams, 0.7);
  fmt::print("{},\"{}\",{},{:.0f},{:.0f},{:.2f}\n", engine.sequence().name, engine.device_name(), streams, rate,
             plain_rate, rate / plain_rate);
}

void run_benchmark(const Arguments& arguments) {
  Request request;
  const char* usage =
      "Usage: blau-multifit benchmark [OPTION...] [PULSES]\n\n"
      "Prints the crystals a second of the engine, with transfers, and of a plain loop on one core.\n"
      "Without a table it times both methods, on a simulated pulse in every crystal.";
  if (!request.parse(arguments, usage, "  blau-multifit benchmark --backend cuda")) return;
  std::vector<PulseTable> tables;
  if (request.path.empty()) {
    tables = {simulate_pulses({}), simulate_pulses({.is_upgrade = true})};
  } else if (tables.emplace_back(read_pulses(request.path)).rows < crystals_per_event) {
    throw Error("{} has too few pulses to time. Give at least {}.", request.path, crystals_per_event);
  }
  fmt::print("method,device,streams,crystals_per_second,plain_crystals_per_second,ratio\n");
  for (PulseTable& pulses : tables) measure(request, std::move(pulses));
}

void run(const Arguments& arguments) {
  const std::string verb = arguments.empty() ? "" : arguments.front();
  if (verb == "simulate") return run_simulation({arguments.begin() + 1, arguments.end()});
  if (verb == "benchmark") return run_benchmark({arguments.begin() + 1, arguments.end()});
  run_table(arguments);
}

}  // namespace
}  // namespace blau::cms

int main(int count, char** words) { return blau::run_main(count, words, blau::cms::run); }
