#pragma once

#include "host/event/bank_packer.hpp"
#include "host/run/workers.hpp"

namespace blau {

/// What goes with a batch, event by event.
struct BatchContents {
  /// Empty unless they are held. They may be abridged.
  std::vector<RawEvent> raw_events;
  std::vector<uint32_t> detector_bytes;
  /// The jobs that copy the events into the batch.
  std::vector<std::shared_future<void>> copies;

  /// Until then the batch must not be used, cleared or destroyed. Any number of threads may wait.
  void wait_until_filled() const;
  /// The same, but it does not throw if the filling failed.
  void wait_until_idle() const;
};

/// Fills batches with a source's events, in order. The caller's thread only gives each its place, and the workers copy
/// them there. It must outlive the copying.
class BatchFiller {
public:
  /// `inputs` are those of the batches.
  BatchFiller(EventSource& source, std::span<const Port* const> inputs, bool holds_raw_events);

  bool has_events();
  /// Replaces what both held.
  void fill(Batch& batch, BatchContents& contents);
  /// The source's, when it gave about the last event that was filled in.
  std::optional<double> progress() const { return progress_; }

private:
  struct Group {
    std::vector<RawEvent> events;
    size_t payload_bytes = 0;
    std::optional<double> progress;
  };

  /// Its events all have an index: the workers make those that the source did not. It is empty at the end.
  Group next_group();
  Group read_group();
  /// Of the current group. False if the batch is full.
  bool place_events(Batch& batch, BatchContents& contents, size_t& held_bytes);

  EventSource& source_;
  BankPacker packer_;
  bool holds_raw_events_;
  bool has_source_ended_ = false;
  WorkAhead<Group> ahead_;
  Group group_;
  size_t next_event_ = 0;
  std::optional<double> progress_;
};

}  // namespace blau
