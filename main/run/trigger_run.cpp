#include "main/run/trigger_run.hpp"

#include "checker/reference.hpp"
#include "configuration/configuration_json.hpp"
#include "configuration/menu_checks.hpp"
#include "device/event/event_header.hpp"
#include "host/conditions/make_conditions.hpp"
#include "host/output/kept_record.hpp"
#include "host/output/summary.hpp"
#include "input/input_names.hpp"
#include "main/run/archive.hpp"
#include "main/run/count_warnings.hpp"
#include "main/run/geometry_match.hpp"
#include "main/run/output_paths.hpp"
#include "main/run/recorders.hpp"

namespace blau {
namespace {

/// With these a reference guards the cuts too. The table of rates is their text.
void add_line_figures(PhysicsReport& physics, const RunCounts& counts, const std::vector<std::string>& line_names) {
  for (size_t line = 0; line < line_names.size(); ++line) {
    physics.add_figure("lines/" + line_names[line] + "/efficiency", Better::higher,
                       {counts.kept_by(line).events, counts.events});
  }
}

}  // namespace

Trigger trigger_for(Configuration configuration, const RunRequest& request) {
  const Sequence& sequence = configuration.sequence;
  if (!request.output_file.empty() && !configuration.makes_decisions()) {
    throw Error(
        "the sequence {} has no lines, so it keeps no events for --output-file. Use --dump, or a sequence with "
        "lines.",
        sequence.name);
  }
  if (!request.dump.empty() && !sequence.uses(EventHeaders::info.name)) {
    throw Error("--dump needs the events' numbers. Start the sequence {} with decode_odin.", sequence.name);
  }
  // The checker learns from the reports which candidates fired a line.
  const bool needs_reports = request.checks || !request.output_file.empty();
  return {std::move(configuration), needs_reports ? Reports::wanted : Reports::unwanted};
}

void check_paths(const RunRequest& request, std::vector<std::filesystem::path> other_inputs,
                 std::vector<std::filesystem::path> other_outputs) {
  other_inputs.emplace_back(request.geometry);
  for (const std::string& name : request.inputs) {
    other_inputs.emplace_back(name);
    for (const std::filesystem::path& listed : resolve_input(name)) {
      other_inputs.insert(other_inputs.end(), {listed, line_names_path(listed)});
    }
  }
  other_outputs.insert(other_outputs.begin(), request.dump);
  std::vector<std::filesystem::path> outputs{request.output_file, line_names_path(request.output_file)};
  outputs.insert(outputs.end(), other_outputs.begin(), other_outputs.end());
  check_output_paths(outputs, other_inputs);

  for (const std::filesystem::path& text : other_outputs) refuse_to_replace_events(text);
  if (!is_earlier_output(request.output_file)) refuse_to_replace_events(request.output_file);
}

TriggerRun::TriggerRun(const RunRequest& request, const Trigger& trigger, Observer& observer,
                       std::vector<Recorder> more)
    : request_(request),
      trigger_(trigger),
      observer_(observer),
      input_(request, sequence(), observer),
      conditions_(make_conditions(input_.geometry(), sequence())) {
  request.ranks->require_same(trigger.hash,
                              "have different configurations. Give all ranks the same --sequence and --set.");
  for (const std::string& warning : menu_warnings(trigger.configuration, trigger.menu.line_names)) {
    observer.warn(warning);
  }
  if (!request.ranks->any(input_.workload().most_events != 0)) {
    refuse_to_empty(request.output_file);
    refuse_to_empty(request.dump);
  }
  if (trigger.menu.program) conditions_.add(trigger.menu.program);
  pass_.emplace(request, sequence(), conditions_, input_.workload(), run_settings(std::move(more)));
  if (!request.output_file.empty() && !is_stream(request.output_file)) {
    Archive::beside(request.output_file).store(trigger, *input_.geometry(), input_.geometry_files());
  }
  if (!request.dump.empty()) dump_.emplace(request.dump);
  if (!request.output_file.empty()) kept_events_.emplace(request.output_file);
  request.ranks->start();
}

RunSettings TriggerRun::run_settings(std::vector<Recorder> recorders) {
  if (!request_.dump.empty()) recorders.push_back(dump_recorder(trigger_.menu, dump_));
  if (!request_.output_file.empty()) {
    recorders.push_back(kept_event_recorder(trigger_.menu, provenance_of(trigger_, *input_.geometry()), kept_events_));
  }
  if (request_.checks) recorders.push_back(check_recorder(checker_));
  return {.repetitions = request_.repetitions.value_or(1),
          .resident = request_.resident,
          .preloads = request_.preloads,
          .menu = &trigger_.menu,
          .recorders = std::move(recorders)};
}

RunReport TriggerRun::complete() {
  RunReport report{pass_->run(input_, observer_)};
  RunOutcome& outcome = report.outcome;
  Ranks& ranks = *request_.ranks;
  outcome.was_cut_short = ranks.any(outcome.was_cut_short);
  ranks.add_up(outcome);
  ranks.add_up(checker_);
  input_.add_up();
  report.physics = checker_.report();
  report.damage = input_.damage();
  outcome.distinct.collision_reuse = input_.reuse().factor();
  for (const auto& [name, count] : input_.losses()) outcome.all.errors[name] = count;
  report_input(outcome);
  close_outputs(outcome);
  add_line_figures(report.physics, outcome.distinct, trigger_.menu.line_names);
  for (const std::string& warning : report.physics.warnings) observer_.warn(warning);
  return report;
}

PhysicsReport TriggerRun::check_again() {
  input_.rewind();
  Pass(request_, sequence(), conditions_, input_.workload(), {.recorders = {check_recorder(checker_)}})
      .run(input_, observer_);
  request_.ranks->add_up(checker_);
  PhysicsReport physics = checker_.report();
  for (const std::string& warning : physics.warnings) observer_.warn(warning);
  return physics;
}

void TriggerRun::keep_unfinished_outputs() {
  for (std::optional<WholeFile>* file : {&dump_, &kept_events_}) {
    if (!*file || !(*file)->keep_unfinished()) continue;
    observer_.note(fmt::format("What was written so far is in {}{}.", (*file)->path().string(),
                               request_.ranks->count() > 1 ? ", and in the other ranks' files" : ""));
  }
}

std::string TriggerRun::output_path(const RunOutcome& outcome) const {
  return kept_events_ && outcome.was_cut_short ? kept_events_->path().string() : request_.output_file;
}

/// No output gets its name until all are on the disk, on every rank.
void TriggerRun::close_outputs(const RunOutcome& outcome) {
  if (dump_) dump_->close();
  if (kept_events_) {
    kept_events_->close();
    write_whole_file(line_names_path(output_path(outcome)), line_name_table(trigger_.menu));
  }
  request_.ranks->meet();
  if (outcome.was_cut_short) {
    keep_unfinished_outputs();
    return;
  }
  if (dump_) dump_->finish();
  if (kept_events_) kept_events_->finish();
}

void TriggerRun::report_input(const RunOutcome& outcome) const {
  for (const std::string& warning : input_.warnings()) observer_.warn(warning);
  if (const auto note = input_.reuse().note(); note && !trigger_.menu.line_names.empty()) observer_.note(*note);
  for (const std::string& warning : count_warnings(outcome.distinct)) observer_.warn(warning);
  if (outcome.retries > 0) {
    observer_.note(
        fmt::format("Batches filled a table {} times, and ran in smaller parts. That changes no result, but "
                    "takes longer: a larger -m avoids it.",
                    outcome.retries));
  }
}

std::string TriggerRun::summary(const RunReport& report) const {
  return summary_json({.backend = uses_gpu(request_.hardware) ? "cuda" : "cpu",
                       .device = engine().device_name(),
                       .sequence = sequence().name,
                       .hash = hash_text(trigger_.hash),
                       .menu = trigger_.menu,
                       .outcome = report.outcome,
                       .physics = request_.checks ? physics_json(report.physics, Figure::Use::summary) : "",
                       .binned = request_.checks ? binned_json(report.physics) : "",
                       .more_members = request_.checks ? plots_json(report.physics) : "",
                       .steps = sequence().steps,
                       .ranks = request_.ranks->count()});
}

}  // namespace blau
