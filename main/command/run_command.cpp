#include "checker/reference.hpp"
#include "configuration/configuration.hpp"
#include "configuration/menu_checks.hpp"
#include "device/event/event_header.hpp"
#include "device/selection/decisions.hpp"
#include "host/conditions/make_conditions.hpp"
#include "host/output/kept_record.hpp"
#include "host/output/run_tables.hpp"
#include "host/output/summary.hpp"
#include "input/input_names.hpp"
#include "main/command/commands.hpp"
#include "main/command/terminal.hpp"
#include "main/run/geometry_match.hpp"
#include "main/run/output_paths.hpp"
#include "main/run/recorders.hpp"
#include "main/run/run_input.hpp"

namespace blau {
namespace {

/// A GPU does the few events of the demonstration in a millisecond, which is too short to time.
constexpr uint64_t gpu_demonstration_repetitions = 1000;

Configuration configure(const RunOptions& options) {
  Configuration configuration = load_configuration(options.sequence);
  Sequence& sequence = configuration.sequence;
  if (!options.output_file.empty() && !configuration.makes_decisions()) {
    throw Error(
        "the sequence {} has no lines, so it keeps no events for --output-file. Use --dump, or a sequence with "
        "lines.",
        sequence.name);
  }
  // The checker learns from the reports which candidates fired a line.
  if (configuration.makes_decisions() && (options.checks || !options.output_file.empty())) configuration.add_reports();
  if (!options.dump.empty() && !sequence.uses(EventHeaders::info.name)) {
    throw Error("--dump needs the events' numbers. Start the sequence {} with decode_odin.", sequence.name);
  }
  for (const std::string& assignment : options.assignments) sequence.set(assignment);
  sequence.validate();
  return configuration;
}

CompiledMenu compile(const Configuration& configuration) {
  try {
    return configuration.sequence.uses(MenuProgram::name) ? compile_menu(configuration.menu) : CompiledMenu{};
  } catch (const Error& error) {
    throw Error("{}: {}", configuration.sequence.name, error.what());
  }
}

void check_paths(const RunOptions& options) {
  std::vector<std::filesystem::path> inputs{options.geometry, options.sequence};
  for (const std::string& name : options.inputs) {
    inputs.emplace_back(name);
    for (const std::filesystem::path& listed : resolve_input(name)) inputs.push_back(listed);
  }
  // A reference may be renewed in the run that passes it.
  if (options.reference != options.new_reference) inputs.emplace_back(options.reference);
  const std::string line_names = line_names_path(options.output_file);
  check_output_paths({options.output_file, line_names, options.dump, options.summary, options.new_reference}, inputs);

  for (const std::string& text : {options.dump, options.summary, options.new_reference}) refuse_to_replace_events(text);
  if (!is_earlier_output(options.output_file)) refuse_to_replace_events(options.output_file);
}

void write_text(const std::string& path, const std::string& text) {
  if (path.empty()) return;
  WholeFile file(path);
  file.write(text);
  file.finish();
}

/// With these a reference guards the cuts too. The table of rates is their text.
void add_line_figures(PhysicsReport& physics, const RunCounts& counts, const std::vector<std::string>& line_names) {
  for (size_t line = 0; line < line_names.size(); ++line) {
    physics.add_figure("lines/" + line_names[line] + "/efficiency", Better::higher,
                       {counts.kept_by(line).events, counts.events});
  }
}

/// One pass over the input, with the memory for it.
class Pass {
public:
  Pass(const RunOptions& options, const Sequence& sequence, const Conditions& conditions, Workload workload,
       RunSettings settings)
      : settings_(std::move(settings)) {
    workload.repetitions = settings_.repetitions;
    // Decisions and reports come back even if nothing writes them, so that the throughput covers the whole job.
    EngineSettings engine{choose_batch_size(options.hardware, workload), options.hardware.pool_bytes, report_tables(),
                          options.profile};
    engine.kept.emplace_back(Decisions::info.name);
    for (const Recorder& recorder : settings_.recorders) {
      engine.kept.insert(engine.kept.end(), recorder.tables.begin(), recorder.tables.end());
    }
    for (std::unique_ptr<Backend>& backend : make_backends(options.hardware)) {
      engines_.push_back(std::make_unique<Engine>(std::move(backend), sequence, conditions, engine));
    }
    shape_ = shape_run(options.hardware, workload, engines_.front()->plan());
    pipeline_.emplace(engines_, shape_.streams_per_device, shape_.batches);
  }

  const Engine& engine() const { return *engines_.front(); }

  std::string describe() const {
    const size_t streams = shape_.streams_per_device * engines_.size();
    return fmt::format("Running {} on {}: {} stream{} of {:.0f} MB, batches of up to {} events",
                       engine().sequence().name, engine().device_name(), streams, streams == 1 ? "" : "s",
                       std::ceil(engine().plan().pool_bytes / 1e6), engine().plan().max_events);
  }

  RunOutcome run(EventSource& source) {
    ProgressBar bar;
    settings_.carry_on = [&](const RunProgress& progress) {
      bar.show(progress);
      return !was_interrupted();
    };
    return pipeline_->run(source, settings_);
  }

private:
  RunSettings settings_;
  RunShape shape_{};
  std::vector<std::unique_ptr<Engine>> engines_;
  std::optional<Pipeline> pipeline_;
};

class TriggerRun {
public:
  /// Does all that can refuse the run, and only then opens the outputs.
  explicit TriggerRun(const RunOptions& options)
      : options_(options),
        configuration_(configure(options)),
        menu_(compile(configuration_)),
        reference_(options.reference.empty() ? std::nullopt : std::optional(read_reference(options.reference))),
        input_(options, sequence()),
        conditions_(make_conditions(input_.geometry(), sequence())) {
    for (const std::string& warning : menu_warnings(configuration_, menu_.line_names)) print_warning(warning);
    if (menu_.program) conditions_.add(menu_.program);
    pass_.emplace(options, sequence(), conditions_, input_.workload(), run_settings());
    if (!options.dump.empty()) dump_.emplace(options.dump);
    if (!options.output_file.empty()) kept_events_.emplace(options.output_file);
  }

  ExitStatus complete() {
    catch_interruptions();
    print_note(pass_->describe());
    RunOutcome outcome = pass_->run(input_);
    outcome.distinct.collision_reuse = input_.reuse().factor();
    const bool is_whole = report_input(outcome);
    close_outputs(outcome);
    if (is_demonstration() && is_whole) check_again();

    PhysicsReport physics = checker_.report();
    add_line_figures(physics, outcome.distinct, menu_.line_names);
    for (const std::string& warning : physics.warnings) print_warning(warning);
    if (options_.checks && physics.events == 0 && !outcome.was_cut_short) {
      print_error("no event that ran had Monte Carlo truth that could be read. See what 'blau inspect' says.");
      return ExitStatus::nothing_ran;
    }
    const bool passed = print_results(outcome, physics);
    write_summary(outcome, physics);
    if (!options_.new_reference.empty()) {
      if (!is_whole) throw Error("{} was not written, since part of the input was not read.", options_.new_reference);
      if (passed) write_reference(options_.new_reference, physics);
    }
    if (!passed) return ExitStatus::check_failed;
    return is_whole ? ExitStatus::done : ExitStatus::incomplete;
  }

  /// After a failure or an interruption, older files of the outputs' names stay as they were.
  void keep_unfinished_outputs() {
    for (std::optional<WholeFile>* file : {&dump_, &kept_events_}) {
      if (!*file || !(*file)->keep_unfinished()) continue;
      print_note(fmt::format("What was written so far is in {}.", (*file)->path().string()));
    }
  }

private:
  const Sequence& sequence() const { return configuration_.sequence; }
  bool is_demonstration() const { return options_.inputs.empty() && !options_.checks; }

  RunSettings run_settings() {
    RunSettings settings{.repetitions = options_.repetitions.value_or(1),
                         .resident = options_.resident,
                         .preloads = options_.preloads,
                         .menu = &menu_};
    if (is_demonstration() && !options_.repetitions && options_.events == 0 && uses_gpu(options_.hardware)) {
      settings.repetitions = gpu_demonstration_repetitions;
    }
    if (!options_.dump.empty()) settings.recorders.push_back(dump_recorder(menu_, dump_));
    if (!options_.output_file.empty()) settings.recorders.push_back(kept_event_recorder(menu_, kept_events_));
    if (options_.checks) settings.recorders.push_back(check_recorder(checker_));
    return settings;
  }

  /// The demonstration's efficiencies come from a second pass, which leaves the checker out of its throughput.
  void check_again() {
    input_.rewind();
    Pass(options_, sequence(), conditions_, input_.workload(), {.recorders = {check_recorder(checker_)}}).run(input_);
  }

  /// No output gets its name until all are on the disk.
  void close_outputs(const RunOutcome& outcome) {
    if (dump_) dump_->close();
    if (kept_events_) {
      kept_events_->close();
      const std::string beside = outcome.was_cut_short ? kept_events_->path().string() : options_.output_file;
      write_text(line_names_path(beside), line_name_table(menu_));
    }
    if (outcome.was_cut_short) {
      keep_unfinished_outputs();
      return;
    }
    if (dump_) dump_->finish();
    if (kept_events_) kept_events_->finish();
  }

  /// False if part of the input was not processed.
  bool report_input(const RunOutcome& outcome) const {
    for (const std::string& warning : input_.warnings()) print_warning(warning);
    if (const auto note = input_.reuse().note(); note && !menu_.line_names.empty()) print_note(*note);
    for (const std::string& warning : unknown_channel_warnings(outcome.distinct)) print_warning(warning);
    for (const char* counter : {"daughters_left_out", "combinations_left_out"}) {
      if (!outcome.distinct.counters.contains(counter)) continue;
      print_warning(
          fmt::format("a list of the menu was too long, and lost candidates ({}). Move cuts from the lines into "
                      "the lists that they are built on: see docs/lines.md.",
                      counter));
    }
    if (outcome.retries > 0) {
      print_note(
          fmt::format("Batches filled a table {} times, and ran in smaller parts. That changes no result, but "
                      "takes longer: a larger -m avoids it.",
                      outcome.retries));
    }
    const std::vector<std::string> damage = input_.damage();
    for (const std::string& message : damage) print_error(message);
    if (outcome.was_cut_short) print_error("interrupted. The results cover the events that had been read.");
    return damage.empty() && !outcome.was_cut_short;
  }

  void write_summary(RunOutcome outcome, const PhysicsReport& physics) const {
    for (const auto& [name, count] : input_.losses()) outcome.all.errors[name] = count;
    const Summary summary{.backend = uses_gpu(options_.hardware) ? "cuda" : "cpu",
                          .device = pass_->engine().device_name(),
                          .sequence = sequence().name,
                          .menu = menu_,
                          .outcome = std::move(outcome),
                          .physics = options_.checks ? physics_json(physics, Figure::Use::summary) : "",
                          .binned = options_.checks ? binned_json(physics) : "",
                          .plots = options_.checks ? plots_json(physics) : "",
                          .steps = sequence().steps};
    write_text(options_.summary, summary_json(summary));
  }

  /// False if a figure is worse than the reference's. Scripts written for Allen read the first and last lines.
  bool print_results(const RunOutcome& outcome, const PhysicsReport& physics) const {
    const Plan& plan = pass_->engine().plan();
    fmt::print(" select device to use (--device): {}, {}\nProcessing complete\n{}\n", options_.hardware.devices.front(),
               pass_->engine().device_name(), physics.text);
    fmt::print("{}{}", rate_table(outcome.distinct, menu_), counter_table(outcome.distinct, plan));
    if (options_.profile) fmt::print("{}\n{}", describe(plan, sequence()), profile_table(outcome, sequence()));
    Comparison comparison;
    if (reference_ && !outcome.was_cut_short) {
      comparison = compare(*reference_, physics);
      fmt::print("{}\n", comparison.text);
    }
    fmt::print("{:.6f} events/s\nRan test for {:.6f} seconds\n", outcome.events_per_second(), outcome.seconds);
    if (kept_events_) {
      fmt::print("Wrote {}/{} events to {}\n", outcome.distinct.selected.events, outcome.distinct.events,
                 outcome.was_cut_short ? kept_events_->path().string() : options_.output_file);
    }
    return comparison.passed;
  }

  const RunOptions& options_;
  Configuration configuration_;
  CompiledMenu menu_;
  std::optional<Reference> reference_;
  RunInput input_;
  Conditions conditions_;
  Checker checker_{&menu_};
  std::optional<WholeFile> dump_, kept_events_;
  std::optional<Pass> pass_;
};

ExitStatus run_or_check(const Arguments& arguments, bool checks) {
  const std::optional<RunOptions> options = parse_run_options(arguments, checks);
  if (!options) return ExitStatus::done;
  check_paths(*options);
  TriggerRun run(*options);
  try {
    return run.complete();
  } catch (const std::exception& error) {
    print_error(error.what());
    run.keep_unfinished_outputs();
    return ExitStatus::incomplete;
  }
}

}  // namespace

ExitStatus run_command(const Arguments& arguments) { return run_or_check(arguments, false); }
ExitStatus check_command(const Arguments& arguments) { return run_or_check(arguments, true); }

}  // namespace blau
