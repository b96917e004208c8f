#pragma once

// A run of the trigger from its inputs to its outputs, as both the command and Python make it.

#include "checker/checker.hpp"
#include "host/event/whole_file.hpp"
#include "main/run/pass.hpp"
#include "main/run/run_input.hpp"
#include "main/run/trigger.hpp"

namespace blau {

/// Throws Error if the two do not go together.
Trigger trigger_for(Configuration configuration, const RunRequest& request);

/// On the first rank it covers the events of all.
struct RunReport {
  RunOutcome outcome;
  /// Without events unless the run checks.
  PhysicsReport physics;
  /// A message for each part of the input that could not be read.
  std::vector<std::string> damage;

  bool is_whole() const { return damage.empty() && !outcome.was_cut_short; }
};

/// Throws Error if the run, or a caller who reads and writes these other files too, would destroy what it needs.
void check_paths(const RunRequest& request, std::vector<std::filesystem::path> other_inputs = {},
                 std::vector<std::filesystem::path> other_outputs = {});

class TriggerRun {
public:
  /// Does all that can refuse the run, and only then opens the outputs. The first three must outlive it.
  TriggerRun(const RunRequest& request, const Trigger& trigger, Observer& observer, std::vector<Recorder> more = {});

  RunReport complete();

  /// Compares simulated events with their truth in a second pass, which leaves the checker out of the throughput.
  PhysicsReport check_again();

  /// After a failure or an interruption, older files of the outputs' names stay as they were.
  void keep_unfinished_outputs();

  const Engine& engine() const { return pass_->engine(); }
  /// What runs where, in a sentence.
  std::string describe() const { return pass_->describe(); }
  /// The text of --summary.
  std::string summary(const RunReport& report) const;
  /// Where the kept events are.
  std::string output_path(const RunOutcome& outcome) const;

private:
  const Sequence& sequence() const { return trigger_.configuration.sequence; }
  RunSettings run_settings(std::vector<Recorder> recorders);
  void close_outputs(const RunOutcome& outcome);
  void report_input(const RunOutcome& outcome) const;

  const RunRequest& request_;
  const Trigger& trigger_;
  Observer& observer_;
  RunInput input_;
  Conditions conditions_;
  Checker checker_{&trigger_.menu};
  std::optional<WholeFile> dump_, kept_events_;
  std::optional<Pass> pass_;
};

}  // namespace blau
