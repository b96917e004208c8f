#include <algorithm>

#include "checker/checker.hpp"
#include "checker/reference.hpp"
#include "configuration/sequences.hpp"
#include "host/conditions/make_conditions.hpp"
#include "host/event/output_file.hpp"
#include "host/output/dump.hpp"
#include "host/output/run_tables.hpp"
#include "host/output/summary.hpp"
#include "main/commands.hpp"
#include "main/geometry_match.hpp"
#include "main/output_paths.hpp"
#include "main/run_input.hpp"
#include "main/terminal.hpp"

namespace blau {
namespace {

/// A GPU does the few events of the demonstration in a millisecond, which is too short to time.
constexpr uint64_t gpu_demonstration_repetitions = 1000;

Sequence configure(const RunOptions& options) {
  Sequence sequence = shipped_sequence(options.sequence);
  for (const std::string& assignment : options.assignments) sequence.set(assignment);
  return sequence;
}

Recorder dump_recorder(std::optional<OutputFile>& file) {
  return {dumped_tables(), false, [&file](const Results& results, std::span<const RawEvent>) -> Recorder::Commit {
            std::string text;
            for (uint32_t event = results.begin(); event < results.end(); ++event)
              append_dump(text, results, event, {});
            return [&file, text = std::move(text)] { file->write(text); };
          }};
}

Recorder check_recorder(Checker& total) {
  return {checked_tables(), true,
          [&total](const Results& results, std::span<const RawEvent> events) -> Recorder::Commit {
            Checker part;
            for (uint32_t event = results.begin(); event < results.end(); ++event)
              part.add(results, event, events[event]);
            return [&total, part = std::move(part)] { total.merge(part); };
          }};
}

/// One pass over the input, with the memory for it.
class Pass {
public:
  Pass(const RunOptions& options, const Sequence& sequence, const Conditions& conditions, Workload workload,
       RunSettings settings)
      : settings_(std::move(settings)) {
    workload.repetitions = settings_.repetitions;
    shape_ = shape_run(options.hardware, workload);
    EngineSettings engine{shape_.events_per_batch, options.hardware.pool_bytes, {}, options.profile};
    for (const Recorder& recorder : settings_.recorders) {
      engine.kept.insert(engine.kept.end(), recorder.tables.begin(), recorder.tables.end());
    }
    for (std::unique_ptr<Backend>& backend : make_backends(options.hardware)) {
      engines_.push_back(std::make_unique<Engine>(std::move(backend), sequence, conditions, engine));
    }
    pipeline_.emplace(engines_, shape_.streams_per_device, shape_.batches);
  }

  const Engine& engine() const { return *engines_.front(); }

  std::string describe() const {
    const size_t streams = shape_.streams_per_device * engines_.size();
    return fmt::format("Running {} on {}: {} stream{} of {:.0f} MB, batches of up to {} events",
                       engine().sequence().name, engine().device_name(), streams, streams == 1 ? "" : "s",
                       engine().plan().pool_bytes / 1e6, shape_.events_per_batch);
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
        sequence_(configure(options)),
        input_(options, sequence_),
        conditions_(make_conditions(input_.geometry(), sequence_)) {
    check_paths();
    if (!options.reference.empty()) reference_ = read_reference(options.reference);
    pass_.emplace(options, sequence_, conditions_, input_.workload(), run_settings());
    if (!options.dump.empty()) dump_.emplace(options.dump);
  }

  ExitStatus complete() {
    print_note(pass_->describe());
    catch_interruptions();
    const RunOutcome outcome = pass_->run(input_);
    if (dump_) dump_->close();
    const bool is_whole = report_input(outcome);
    if (is_demonstration() && is_whole) check_again();

    const PhysicsReport physics = checker_.report();
    for (const std::string& warning : physics.warnings) print_warning(warning);
    if (options_.checks && physics.events == 0 && !outcome.was_cut_short) {
      print_error("no event has Monte Carlo truth to check against. Use 'blau run', or events from 'blau simulate'.");
      return ExitStatus::nothing_ran;
    }
    write_summary(outcome, physics);
    const bool passed = print_results(outcome, physics);
    if (!options_.new_reference.empty()) {
      if (!is_whole) throw Error("{} was not written, since part of the input was not read.", options_.new_reference);
      if (passed) write_reference(options_.new_reference, physics);
    }
    if (!passed) return ExitStatus::check_failed;
    return is_whole ? ExitStatus::done : ExitStatus::incomplete;
  }

private:
  bool is_demonstration() const { return options_.inputs.empty() && !options_.checks; }

  void check_paths() const {
    std::vector<std::filesystem::path> inputs = input_.paths();
    inputs.insert(inputs.end(), options_.inputs.begin(), options_.inputs.end());
    inputs.insert(inputs.end(), {options_.geometry, options_.sequence});
    // A reference may be renewed in the run that passes it.
    if (options_.reference != options_.new_reference) inputs.emplace_back(options_.reference);
    check_output_paths({options_.output_file, options_.dump, options_.summary, options_.new_reference}, inputs);
  }

  RunSettings run_settings() {
    RunSettings settings{.repetitions = options_.repetitions.value_or(1), .resident = options_.resident};
    if (is_demonstration() && !options_.repetitions && options_.events == 0 && uses_gpu(options_.hardware)) {
      settings.repetitions = gpu_demonstration_repetitions;
    }
    if (!options_.dump.empty()) settings.recorders.push_back(dump_recorder(dump_));
    if (options_.checks) settings.recorders.push_back(check_recorder(checker_));
    return settings;
  }

  /// The demonstration's efficiencies come from a second pass, which leaves the checker out of its throughput.
  void check_again() {
    input_.rewind();
    Pass(options_, sequence_, conditions_, input_.workload(), {.recorders = {check_recorder(checker_)}}).run(input_);
  }

  /// False if part of the input was not processed.
  bool report_input(const RunOutcome& outcome) const {
    for (const std::string& warning : input_.warnings()) print_warning(warning);
    for (const std::string& warning : unknown_channel_warnings(outcome.distinct)) print_warning(warning);
    const std::vector<std::string> damage = input_.damage();
    for (const std::string& message : damage) print_error(message);
    if (outcome.was_cut_short) print_error("interrupted. The results cover the events that had been read.");
    return damage.empty() && !outcome.was_cut_short;
  }

  void write_summary(const RunOutcome& outcome, const PhysicsReport& physics) const {
    if (options_.summary.empty()) return;
    OutputFile file(options_.summary);
    file.write(summary_json({uses_gpu(options_.hardware) ? "cuda" : "cpu", pass_->engine().device_name(),
                             sequence_.name, outcome, options_.checks ? physics_json(physics) : ""}));
    file.close();
  }

  /// False if a figure is worse than the reference's. Scripts written for Allen read the first and last lines.
  bool print_results(const RunOutcome& outcome, const PhysicsReport& physics) const {
    const Plan& plan = pass_->engine().plan();
    fmt::print("Processing complete\n\n");
    if (physics.events > 0) fmt::print("{}\n", physics.text);
    fmt::print("{}", counter_table(outcome.distinct, plan));
    if (options_.profile) fmt::print("{}\n{}", describe(plan, sequence_), profile_table(outcome, sequence_));
    Comparison comparison;
    if (reference_ && !outcome.was_cut_short) {
      comparison = compare(*reference_, physics);
      fmt::print("{}\n", comparison.text);
    }
    fmt::print("{:.6f} events/s\nRan test for {:.6f} seconds\n", outcome.events_per_second(), outcome.seconds);
    return comparison.passed;
  }

  const RunOptions& options_;
  Sequence sequence_;
  RunInput input_;
  Conditions conditions_;
  std::optional<Reference> reference_;
  Checker checker_;
  std::optional<OutputFile> dump_;
  std::optional<Pass> pass_;
};

ExitStatus run_or_check(const Arguments& arguments, bool checks) {
  const std::optional<RunOptions> options = parse_run_options(arguments, checks);
  if (!options) return ExitStatus::done;
  TriggerRun run(*options);
  try {
    return run.complete();
  } catch (const std::exception& error) {
    print_error(error.what());
    return ExitStatus::incomplete;
  }
}

}  // namespace

ExitStatus run_command(const Arguments& arguments) { return run_or_check(arguments, false); }
ExitStatus check_command(const Arguments& arguments) { return run_or_check(arguments, true); }

}  // namespace blau
