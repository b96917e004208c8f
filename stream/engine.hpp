#pragma once

// The runner. An Engine is a sequence made ready for one device; its streams process batches, each on a host thread.

#include <functional>

#include "stream/backend.hpp"
#include "stream/batch.hpp"

namespace blau {

struct EngineSettings {
  uint32_t events_per_batch = 1;
  /// For each stream. 0 sizes the pool for typical events.
  size_t pool_bytes = 0;
  /// The tables to bring back to the host. Those that the sequence does not make are passed over.
  std::vector<std::string> kept;
  /// Time each step. On a GPU this runs one batch at a time, without the graph.
  bool profile = false;
};

/// A pool, and the means to run batches in it. One thread at a time may use it.
class Stream {
public:
  using Consumer = std::function<void(const Results&)>;

  Stream(std::shared_ptr<std::byte> pool, std::unique_ptr<Executor> executor, size_t timed_steps)
      : pool_(std::move(pool)), executor_(std::move(executor)), step_seconds_(timed_steps) {}

  /// Uploads a batch and runs it. The consumer gets the results once, or, if the batch had to run in parts, in order
  /// for each part.
  void process(const Batch& batch, const Consumer& consume);

  /// Runs the last batch again, without uploading it.
  void repeat(const Consumer& consume);

  /// The time spent in each step so far, when profiling.
  const std::vector<double>& step_seconds() const { return step_seconds_; }
  /// How many runs overflowed a table, and were done again in halves.
  uint64_t retries() const { return retries_; }

private:
  void set_part(uint32_t events);

  std::shared_ptr<std::byte> pool_;
  std::unique_ptr<Executor> executor_;
  std::vector<double> step_seconds_;
  uint32_t uploaded_events_ = 0;
  /// The most events that are run at once.
  uint32_t part_events_ = UINT32_MAX;
  uint64_t batches_since_change_ = 0, retries_ = 0;
};

/// It must outlive its streams and batches.
class Engine {
public:
  /// Throws an Error if the sequence is not valid, a condition is missing or the pool is too small.
  Engine(std::unique_ptr<Backend> backend, Sequence sequence, const Conditions& conditions,
         const EngineSettings& settings);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  Stream make_stream() const;
  Batch make_batch() const;
  std::shared_ptr<void> register_input(std::span<std::byte> memory) const { return backend_->register_input(memory); }

  /// No batch may be running. Throws an Error if a condition is missing.
  void replace(const Conditions& conditions);

  const Sequence& sequence() const { return sequence_; }
  const Plan& plan() const { return plan_; }
  std::string device_name() const { return backend_->device_name(); }
  std::string device_folder() const { return backend_->device_folder(); }

private:
  TableStorage locate(std::string_view table, size_t step, std::byte* pool) const;
  BoundStep bind(size_t step, std::byte* pool) const;

  std::unique_ptr<Backend> backend_;
  Sequence sequence_;
  Plan plan_;
  bool profile_;
  std::map<std::string_view, std::shared_ptr<std::byte>> conditions_;
};

}  // namespace blau
