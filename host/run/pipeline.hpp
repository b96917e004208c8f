#pragma once

// Takes events from a source through the streams. One thread fills batches ahead with the help of the workers, one
// thread serves each stream, and the caller's thread commits what was recorded, in input order. A fixed set of batches
// goes round, which bounds the memory. Each device has its own, and those and its streams' threads are near it.

#include "host/run/batch_filler.hpp"
#include "host/run/run_counts.hpp"
#include "stream/engine.hpp"

namespace blau {

/// Sees each event's results once, however often its batch is repeated.
struct Recorder {
  using Commit = std::function<void()>;

  /// What the engines must keep for it.
  std::vector<std::string> tables;
  bool needs_raw_events = false;
  /// Does the work, on several threads at once, and returns the step that must be taken alone and in input order.
  /// The contents are indexed like the results.
  std::function<Commit(const Results&, const BatchContents&)> prepare;
};

struct RunProgress {
  uint64_t events = 0;
  double seconds = 0;
  /// The share of the work that is done, if the input's length is known.
  std::optional<double> share;
};

struct RunSettings {
  /// How often each batch is processed. Streams that have nothing else to do share a batch's repetitions.
  uint64_t repetitions = 1;
  /// A stream does not upload the batch that it already holds.
  bool resident = false;
  /// All the input is put in batches before the clock starts, and the streams then take those in turn.
  bool preloads = false;
  /// Without it no lines are counted.
  const CompiledMenu* menu = nullptr;
  std::vector<Recorder> recorders;
  /// Called about ten times a second, on the caller's thread. Once it returns false nothing more is read or repeated,
  /// and the run ends when the batches in flight have.
  std::function<bool(const RunProgress&)> carry_on = [](const RunProgress&) { return true; };
};

struct RunOutcome {
  /// With every repetition, and with each event once.
  RunCounts all, distinct;
  /// From when the first batch was ready until the last was committed.
  double seconds = 0;
  /// Summed over the streams, if the engines profile.
  std::vector<double> step_seconds;
  uint64_t uploaded_bytes = 0, retries = 0;
  bool was_cut_short = false;

  double events_per_second() const { return seconds > 0 ? static_cast<double>(all.events) / seconds : 0; }

  static auto sums(auto& self) {
    return std::tie(self.all, self.distinct, self.seconds, self.step_seconds, self.uploaded_bytes, self.retries,
                    self.was_cut_short);
  }
  /// With a run that went on beside it.
  void merge(const RunOutcome& other);
};

/// Holds all the memory that a run needs.
class Pipeline {
public:
  /// The engines, one for each device, have the same sequence and settings, and outlive the pipeline.
  Pipeline(std::span<const std::unique_ptr<Engine>> engines, uint32_t streams_per_engine, uint32_t batches);

  /// An exception on any thread ends the run, and is thrown here once all of them have stopped.
  RunOutcome run(EventSource& source, const RunSettings& settings);

private:
  std::span<const std::unique_ptr<Engine>> engines_;
  /// These two go to the engines in turn.
  std::vector<Stream> streams_;
  std::vector<Batch> batches_;
};

}  // namespace blau
