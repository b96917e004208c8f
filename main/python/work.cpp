#include "main/python/work.hpp"

#include <nlohmann/json.hpp>

#include "configuration/menu_checks.hpp"
#include "configuration/sequence_file.hpp"
#include "main/arrays/array_recorder.hpp"
#include "main/arrays/output_reader.hpp"
#include "main/command/hardware_options.hpp"
#include "main/run/simulated_file.hpp"

namespace blau {
namespace {

using Json = nlohmann::ordered_json;

RunRequest run_request_of(const Json& json) {
  RunRequest request{.checks = json.at("check"),
                     .inputs = json.at("files"),
                     .geometry = json.at("geometry"),
                     .any_geometry = json.at("any_geometry"),
                     .events = json.at("events"),
                     .hardware = {.backend = backend_named(json.at("backend")),
                                  .devices = json.at("devices"),
                                  .streams = json.at("threads")},
                     .repetitions = json.at("repetitions").get<uint64_t>(),
                     .profile = json.at("profile"),
                     .output_file = json.at("output_file")};
  for (const Json& number : json.at("only")) request.chosen_events.push_back({number.at(0), number.at(1)});
  return request;
}

Configuration configuration_of(const Json& json) {
  Configuration configuration = read_sequence_text(json.at("configuration").get<std::string>(), json.at("name"));
  for (const Json& entry : json.at("probes")) {
    Probe probe{.list = {entry.at("name"), entry.at("on"), entry.at("cut")},
                .has_all_variables = entry.at("has_all_variables")};
    for (const auto& value : entry.at("values").items()) probe.values.push_back({value.key(), value.value()});
    configuration.menu.probes.push_back(std::move(probe));
  }
  check_candidates_are_made(configuration);
  return configuration;
}

Job::Texts run_trigger(const Json& settings, Observer& observer, const Job::Deliver& deliver) {
  const RunRequest request = run_request_of(settings);
  check_paths(request);
  const Trigger trigger = trigger_for(configuration_of(settings), request);
  std::vector<Recorder> recorders;
  if (settings.at("makes_arrays")) {
    recorders.push_back(array_recorder(trigger, settings.at("collections"), request.checks, deliver));
  }
  TriggerRun run(request, trigger, observer, std::move(recorders));
  try {
    const RunReport report = run.complete();
    for (const std::string& message : report.damage) observer.warn(message);
    Job::Texts texts{{"summary", run.summary(report)}, {"physics", report.physics.text}};
    if (report.is_whole()) texts["is_whole"];
    return texts;
  } catch (const std::exception&) {
    run.keep_unfinished_outputs();
    throw;
  }
}

SimulateRequest simulate_request_of(const Json& json) {
  SimulateRequest request{.settings = {.sample = json.at("sample"),
                                       .seed = json.at("seed"),
                                       .error_chance = json.at("error_banks"),
                                       .dead_parts = json.at("dead"),
                                       .tae_half_window = json.at("tae")},
                          .output = json.at("path"),
                          .geometry = json.at("geometry"),
                          .format = json.at("format"),
                          .hepmc = json.at("hepmc"),
                          .has_count = !json.at("events").is_null(),
                          .has_truth = json.at("truth")};
  if (request.has_count) request.settings.events = json.at("events");
  if (!json.at("packing_factor").is_null()) request.packing_factor = json.at("packing_factor");
  if (!json.at("pileup").is_null()) request.settings.pileup = json.at("pileup");
  for (const Json& path : json.at("collisions")) request.settings.collisions.emplace_back(path.get<std::string>());
  return request;
}

}  // namespace

Job::Work trigger_work(const std::string& settings) {
  return [json = Json::parse(settings)](Observer& observer, const Job::Deliver& deliver) {
    return run_trigger(json, observer, deliver);
  };
}

Job::Work simulation_work(const std::string& settings) {
  return [request = simulate_request_of(Json::parse(settings))](Observer& observer, const Job::Deliver& /*deliver*/) {
    const SimulatedFile events(request);
    WholeFile file(request.output);
    events.write(file, observer);
    return Job::Texts{};
  };
}

Job::Work output_reading_work(const std::string& settings) {
  const Json json = Json::parse(settings);
  OutputRequest request{.inputs = json.at("files"), .source_of_names = json.at("name"), .line_count = json.at("lines")};
  for (const Json& keys : json.at("keys")) request.keys.push_back({keys.at(0), keys.at(1)});
  return [request](Observer& observer, const Job::Deliver& deliver) {
    read_output(request, observer, deliver);
    return Job::Texts{};
  };
}

std::string reported_menu_json(const Configuration& whole, uint64_t hash) {
  const CompiledMenu menu = compile_menu(whole.menu);
  const ReportKeys keys = report_keys(whole.menu, hash);
  Json json{{"lines", menu.line_names}, {"physics_lines", Json::array()}, {"keys", Json::array()}};
  json["keys"].push_back({keys.tck, keys.encoding_key});
  for (size_t line = 0; line < menu.line_names.size(); ++line) {
    if (menu.is_physics_line(line)) json["physics_lines"].push_back(menu.line_names[line]);
  }
  return json.dump();
}

}  // namespace blau
