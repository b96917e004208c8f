#pragma once

#include "host/event/bank_packer.hpp"
#include "host/run/workers.hpp"

namespace blau {

/// What goes with a batch, event by event.
struct BatchContents {
  /// Empty unless they are held.
  std::vector<RawEvent> raw_events;
  std::vector<uint32_t> detector_bytes;
  /// The jobs that copy the events into the batch.
  std::vector<std::shared_future<void>> copies;

  /// Until then the batch must not be used, cleared or destroyed. Any number of threads may wait.
  void wait_until_filled() const;
};

/// Fills batches with a source's events, in order. The workers pack them, and the caller's thread only gives each its
/// place.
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
  struct Group;

  void pack_ahead();
  /// Of the current group. False if the batch is full.
  bool place_events(Batch& batch, BatchContents& contents, size_t& held_bytes);

  EventSource& source_;
  BankPacker packer_;
  bool holds_raw_events_;
  bool has_source_ended_ = false;
  WorkAhead<std::shared_ptr<Group>> ahead_;
  std::shared_ptr<Group> group_;
  size_t next_event_ = 0;
  std::optional<double> progress_;
};

}  // namespace blau
