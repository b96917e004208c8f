#include "checker/reference.hpp"
#include "host/output/run_tables.hpp"
#include "main/command/mpi_job.hpp"
#include "main/command/python.hpp"
#include "main/command/run_options.hpp"
#include "main/run/output_paths.hpp"
#include "main/run/trigger_run.hpp"

namespace blau {
namespace {

/// A GPU does the few events of the demonstration in a millisecond, which is too short to time.
constexpr uint64_t gpu_demonstration_repetitions = 1000;

bool is_demonstration(const RunOptions& options) { return options.inputs.empty() && !options.checks; }

Configuration configure(const RunOptions& options) {
  Configuration configuration = load_sequence_or_script(options.sequence);
  for (const MenuNetwork& network : configuration.menu.networks) {
    check_output_paths({options.output_file, options.dump, options.summary, options.new_reference}, {network.path});
  }
  for (const std::string& assignment : options.assignments) configuration.sequence.set(assignment);
  return configuration;
}

class RunCommand {
public:
  explicit RunCommand(const RunOptions& options)
      : options_(options),
        ranks_(*options.ranks),
        trigger_(trigger_for(configure(options), options)),
        reference_(options.reference.empty() ? std::nullopt : std::optional(read_reference(options.reference))),
        run_(options, trigger_, terminal_) {}

  ExitStatus complete() {
    try {
      return run_and_report();
    } catch (const std::exception& error) {
      terminal_.end_progress();
      report_failure(ranks_, error);
      run_.keep_unfinished_outputs();
      return ExitStatus::incomplete;
    }
  }

private:
  ExitStatus run_and_report() {
    catch_interruptions();
    // Once the user is told that the run is under way, any rank may be interrupted.
    ranks_.meet();
    terminal_.note(run_.describe() +
                   (ranks_.count() > 1 ? fmt::format(", on the first of {} ranks", ranks_.count()) : ""));
    RunReport report = run_.complete();
    if (is_demonstration(options_) && report.is_whole()) report.physics = run_.check_again();
    if (!ranks_.is_first()) return ExitStatus::done;

    for (const std::string& message : report.damage) print_error(message);
    if (report.outcome.was_cut_short) print_error("interrupted. The results cover the events that had been read.");
    if (options_.checks && report.physics.events + report.physics.filtered_events == 0 &&
        !report.outcome.was_cut_short) {
      print_error("no event that ran had Monte Carlo truth that could be read. See what 'blau inspect' says.");
      return ExitStatus::nothing_ran;
    }
    const bool passed = print_results(report.outcome, report.physics);
    if (!options_.summary.empty()) write_whole_file(options_.summary, run_.summary(report));
    if (!options_.new_reference.empty()) {
      if (!report.is_whole()) {
        throw Error("{} was not written, since part of the input was not read.", options_.new_reference);
      }
      if (passed) write_whole_file(options_.new_reference, reference_json(report.physics));
    }
    if (!passed) return ExitStatus::check_failed;
    return report.is_whole() ? ExitStatus::done : ExitStatus::incomplete;
  }

  /// False if a figure is worse than the reference's. Scripts written for Allen read the first and last lines.
  bool print_results(const RunOutcome& outcome, const PhysicsReport& physics) const {
    const Engine& engine = run_.engine();
    std::string text = fmt::format(" select device to use (--device): {}, {}\nProcessing complete\n{}\n",
                                   options_.hardware.devices.front(), engine.device_name(), physics.text);
    text += rate_table(outcome.distinct, trigger_.menu) + counter_table(outcome.distinct, engine.plan());
    if (options_.profile) {
      text += describe(engine.plan(), engine.sequence()) + '\n' + profile_table(outcome, engine.sequence());
    }
    Comparison comparison;
    if (reference_ && !outcome.was_cut_short) {
      comparison = compare(*reference_, physics);
      text += comparison.text + '\n';
    }
    text += fmt::format("{:.6f} events/s\nRan test for {:.6f} seconds\n", outcome.events_per_second(), outcome.seconds);
    if (!options_.output_file.empty()) {
      text += fmt::format("Wrote {}/{} events to {}{}\n", outcome.distinct.selected.events, outcome.distinct.events,
                          run_.output_path(outcome), ranks_.count() > 1 ? " and the other ranks' files" : "");
    }
    // A failure is reported as the program ends. To throw here would cost the files that are still to be written.
    std::fputs(text.c_str(),
               place_for_results({options_.output_file, options_.dump, options_.summary, options_.new_reference}));
    return comparison.passed;
  }

  const RunOptions& options_;
  Ranks& ranks_;
  RankTerminal terminal_{ranks_};
  Trigger trigger_;
  std::optional<Reference> reference_;
  TriggerRun run_;
};

/// Each rank writes its own events, and the first does all the rest.
void become_rank(RunOptions& options) {
  Ranks& ranks = *options.ranks;
  take_place(ranks, "run", options.hardware);
  options.output_file = path_of_rank(options.output_file, ranks.share());
  options.dump = path_of_rank(options.dump, ranks.share());
  if (!ranks.is_first()) options.summary = options.reference = options.new_reference = "";
}

ExitStatus run_share(RunOptions& options) {
  if (options.uses_mpi) become_rank(options);
  // A reference may be renewed in the run that passes it.
  const std::string kept_reference = options.reference == options.new_reference ? "" : options.reference;
  check_paths(options, {options.sequence, kept_reference}, {options.summary, options.new_reference});
  if (is_demonstration(options) && !options.repetitions && options.events == 0 && uses_gpu(options.hardware)) {
    options.repetitions = gpu_demonstration_repetitions;
  }
  return RunCommand(options).complete();
}

ExitStatus run_or_check(const Arguments& arguments, bool checks) {
  std::optional<RunOptions> options = parse_run_options(arguments, checks);
  if (!options) return ExitStatus::done;
  if (options->uses_mpi) options->ranks = std::make_shared<Ranks>(start_mpi());
  return complete_together(*options->ranks, [&] { return run_share(*options); });
}

}  // namespace

ExitStatus run_command(const Arguments& arguments) { return run_or_check(arguments, false); }
ExitStatus check_command(const Arguments& arguments) { return run_or_check(arguments, true); }

}  // namespace blau
