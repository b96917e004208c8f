#include "main/replay/replay.hpp"

#include "configuration/configuration_json.hpp"
#include "configuration/menu_checks.hpp"
#include "host/conditions/make_conditions.hpp"
#include "host/output/report_decoder.hpp"
#include "main/replay/taken_events.hpp"
#include "main/run/geometry_match.hpp"
#include "main/run/pass.hpp"

namespace blau {
namespace {

using LineNames = std::vector<std::string_view>;

/// Nothing if the event's reports are damaged, or are not those of the menu.
std::optional<LineNames> taken_lines(const RawEvent& event, const CompiledMenu& menu) {
  std::optional<DecodedReports> reports;
  try {
    reports = decode_reports(event);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (!reports || reports->decisions.size() != menu.line_names.size()) return std::nullopt;
  LineNames names;
  for (const DecodedReports::Decision& decision : reports->decisions) {
    if (decision.has_fired) names.push_back(menu.line_names[decision.id - 1]);
  }
  return names;
}

Recorder comparing_recorder(const CompiledMenu& then, const CompiledMenu& now, DecisionChanges& changes,
                            SkippedEvents& skipped) {
  struct Compared {
    EventNumber number;
    LineNames taken, replayed;
  };
  const auto prepare = [&](const Results& results, const BatchContents& batch) -> Recorder::Commit {
    std::vector<Compared> events;
    for (uint32_t event = results.begin(); event < results.end(); ++event) {
      const RawEvent& raw = batch.raw_events[event];
      std::optional<LineNames> taken = taken_lines(raw, then);
      if (!taken) {
        skipped.add("their reports are missing or damaged. Copy the file again from its source.", number_of(raw));
        continue;
      }
      events.push_back({number_of(raw), std::move(*taken)});
      for (const uint32_t line : fired_lines(results, event)) events.back().replayed.push_back(now.line_names[line]);
    }
    return [&changes, events = std::move(events)] {
      for (const Compared& event : events) changes.add(event.number, event.taken, event.replayed);
    };
  };
  return {.needs_raw_events = true, .prepare = prepare};
}

/// What the events of one setup run with.
struct Restored {
  /// Throws Error if the archive fails it.
  Restored(const TakenSetup& setup, const std::optional<Trigger>& replacement)
      : taken(setup.archive.configuration(setup.provenance.configuration), Reports::unwanted),
        trigger(replacement ? *replacement : taken),
        weights(setup.archive.weights(setup.provenance.weights)),
        geometry(setup.archive.geometry(setup.provenance.geometry)),
        conditions(make_conditions(geometry, sequence(), {}, replacement ? KernelNetworks{} : weights.networks)) {
    conditions.add(trigger.menu.program);
    if (!replacement) return;
    // It may read a detector that the first trigger did not.
    const std::unique_ptr<FileEvents> events = open_events(setup.files);
    const auto check = [&](const RawEvent& event) {
      const std::optional<ProvenanceBank> bank = decode_provenance(event);
      if (!bank || bank->provenance != setup.provenance) return;
      check_bank_versions(event, *geometry, sequence(), setup.files.front());
    };
    check_first_events([&] { return events->next(); }, check);
  }

  const Sequence& sequence() const { return trigger.configuration.sequence; }

  Trigger taken;
  const Trigger& trigger;
  ArchivedWeights weights;
  std::shared_ptr<const Geometry> geometry;
  Conditions conditions;
};

std::optional<Trigger> replacement_for(const ReplayRequest& request, Observer& observer) {
  if (!request.configuration) return std::nullopt;
  if (!request.configuration->makes_decisions()) {
    throw Error("the sequence {} has no lines, so it decides nothing. Use one with lines.",
                request.configuration->sequence.name);
  }
  Trigger trigger(*request.configuration, Reports::unwanted);
  for (const std::string& warning : menu_warnings(trigger.configuration, trigger.menu.line_names)) {
    observer.warn(warning);
  }
  return trigger;
}

}  // namespace

ReplayReport replay(const ReplayRequest& request, Observer& observer) {
  const std::optional<Trigger> replacement = replacement_for(request, observer);
  SkippedEvents skipped;
  const Survey survey = survey_output(request.inputs, request.archive, skipped, observer);
  ReplayReport report{.losses = survey.damage, .was_cut_short = survey.was_cut_short};
  for (const TakenSetup& setup : survey.setups) {
    if (report.was_cut_short) break;
    std::optional<Restored> restored;
    try {
      restored.emplace(setup, replacement);
    } catch (const Error& cause) {
      skipped.add(cause.what(), setup.first, setup.events);
      continue;
    }
    observer.note(fmt::format("{} events were taken by Blau {} with the configuration {} and the geometry {}.",
                              setup.events, restored->weights.release, hash_text(setup.provenance.configuration),
                              hash_text(setup.provenance.geometry)));
    Pass pass(
        {.hardware = request.hardware}, restored->sequence(), restored->conditions, {setup.events, setup.events},
        {.recorders = {comparing_recorder(restored->taken.menu, restored->trigger.menu, report.changes, skipped)}});
    observer.note(pass.describe());
    TakenEvents events(setup, restored->sequence(), skipped);
    report.was_cut_short = pass.run(events, observer).was_cut_short;
  }
  std::ranges::move(skipped.messages(), std::back_inserter(report.losses));
  return report;
}

}  // namespace blau
