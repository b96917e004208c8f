#pragma once

// What a kernel knows of the batch that it runs in, and of its own event.

#include "stream/atomic.hpp"
#include "stream/table.hpp"

namespace blau {

inline constexpr uint32_t max_faults = 64;
inline constexpr uint32_t max_counters = 64;
/// The fault that the framework itself raises, when an event passes a table's or the scratch area's limit.
inline constexpr uint32_t too_large_fault = 0;
/// An event that asks for more scratch memory than this in one algorithm is too large.
inline constexpr uint32_t max_scratch_bytes = 8 << 20;

/// Why an event's reconstruction ended early.
enum class Stop : uint32_t {
  none,
  /// An algorithm chose to reject it.
  filtered,
  /// It passed a fixed limit.
  too_large,
  /// The batch filled a table. This is never reported: the batch runs again in parts.
  no_room,
};

struct EventStatus {
  /// A bit for each fault that the event raised.
  uint64_t faults;
  Stop stop;
};

/// Cleared before each run of a batch, with the statuses, ranges and claims.
struct BatchState {
  /// The events of the batch that this run covers.
  uint32_t first_event;
  uint32_t events;
  uint32_t overflowed;
  /// Faults, then counters.
  uint32_t totals[max_faults + max_counters];
};

struct Launch {
  BatchState* batch;
  EventStatus* statuses;
  /// On a GPU: for each group, one more than the index of its event, or 0 if it has none.
  uint32_t* order;
  /// Fast scratch memory of each group on the GPU.
  uint32_t fast_scratch_bytes;
  /// Scratch for the events that need more than that, in units of `spill_unit` bytes.
  TableStorage spill;
};

inline constexpr uint32_t spill_unit = 256;

/// One event of a running batch.
class EventHandle {
public:
  BLAU_DEVICE EventHandle(const Launch& launch, uint32_t index) : launch_(launch), index_(index) {}

  /// The place in the batch. No result may depend on it.
  BLAU_DEVICE uint32_t index() const { return index_; }
  BLAU_DEVICE const Launch& launch() const { return launch_; }
  BLAU_DEVICE EventStatus status() const { return launch_.statuses[index_]; }

  BLAU_DEVICE bool is_due(bool sees_stopped_events) const {
    const Stop stop = launch_.statuses[index_].stop;
    return stop == Stop::none || (sees_stopped_events && stop != Stop::no_room);
  }

  BLAU_DEVICE void count(uint32_t total, uint32_t times) const {
    atomic_add(launch_.batch->totals[total], times);
    if (total < max_faults) atomic_or(launch_.statuses[index_].faults, uint64_t{1} << total);
  }

  /// For one thread only.
  BLAU_DEVICE void stop(Stop reason) const {
    if (reason == Stop::too_large && status().stop != Stop::too_large) count(too_large_fault, 1);
    if (reason == Stop::no_room) atomic_or(launch_.batch->overflowed, 1);
    if (reason > status().stop) launch_.statuses[index_].stop = reason;
  }

  static constexpr uint32_t refused = ~0U;

  /// The first of `rows` new rows, or `refused`, in which case the event stops. For one thread only.
  BLAU_DEVICE uint32_t reserve(const TableStorage& table, uint32_t rows, uint32_t max_rows) const {
    if (rows > max_rows) {
      stop(Stop::too_large);
      return refused;
    }
    const uint32_t begin = atomic_add(*table.claimed, rows);
    if (uint64_t{begin} + rows <= table.capacity) return begin;
    stop(Stop::no_room);
    return refused;
  }

private:
  const Launch& launch_;
  uint32_t index_;
};

/// Marks a raw input that the host left out because it passed its table's limit.
inline constexpr Range too_large_input{0, ~0U};

/// Readies an event for the first algorithm. The raw ranges are those of one input after another.
BLAU_DEVICE void open_event(const EventHandle& event, const Range* raw_ranges, uint32_t inputs, uint32_t max_events) {
  for (uint32_t input = 0; input < inputs; ++input) {
    if (raw_ranges[input * max_events + event.index()].size == too_large_input.size) event.stop(Stop::too_large);
  }
}

}  // namespace blau
