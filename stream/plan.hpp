#pragma once

// The planner's second half: how large each table is, and where it lies in a stream's pool.

#include <optional>
#include <string>
#include <vector>

#include "stream/sequence.hpp"

namespace blau {

struct PlannedTable {
  std::string name;
  const Port* port = nullptr;
  uint32_t first_step = 0, last_step = 0;
  /// Whether it comes back to the host.
  bool is_kept = false;
  uint32_t capacity = 0;
  /// Offsets in the pool. The last is in the results' mirror on the host instead.
  size_t columns = 0, ranges = 0, claimed = 0, mirrored_columns = 0;

  size_t bytes() const { return size_t{capacity} * port->row_bytes; }
};

struct PlannedHistogram {
  const Port* port = nullptr;
  /// The offset in the control block.
  size_t cells = 0;
};

/// A set of raw tables, with a bit for each.
using RawTableSet = uint64_t;
/// Is in every batch's set. It also stands for the raw tables that are too many to have a bit.
inline constexpr RawTableSet any_batch = RawTableSet{1} << 63;
constexpr RawTableSet raw_table_bit(size_t input) { return input < 63 ? RawTableSet{1} << input : any_batch; }

/// A pool holds, in order: the control block, the raw input, the scratch that events spill into, and the tables.
struct Plan {
  uint32_t max_events = 0;

  /// The control block is cleared for each run. It starts with the BatchState, and its first part is reported.
  size_t statuses = 0, order = 0, spill_claims = 0, reported_bytes = 0, control_bytes = 0;

  /// The raw input is an array of words that starts with the ranges of one raw table after another.
  std::vector<const Port*> raw_tables;
  size_t input = 0;
  uint32_t input_words = 0;

  /// A step runs only if the batch has words in one of these.
  std::vector<RawTableSet> step_sources;

  size_t spill = 0;
  uint32_t spill_units = 0;

  std::vector<PlannedTable> tables;
  size_t pool_bytes = 0;
  /// The reported part of the control block, then the kept tables.
  size_t mirror_bytes = 0;

  /// The ports behind BatchState::totals, with null for those not in use.
  std::vector<const Port*> totals;
  /// One for each name. They lie in the reported part of the control block.
  std::vector<PlannedHistogram> histograms;

  /// A workspace is found only for the step that owns it.
  const PlannedTable* find(std::string_view table, std::optional<size_t> step = {}) const;
  uint32_t total_of(const Port& port) const;
  const PlannedHistogram* find_histogram(std::string_view name) const;
  uint32_t raw_range_words() const { return raw_tables.size() * max_events * sizeof(Range) / sizeof(uint32_t); }
  /// Fragments wait from `spill` on to be put in order, since all that follows is free until the first step.
  size_t staging_bytes() const { return pool_bytes - spill; }
};

/// Fits the tables to a pool of `pool_bytes`, or, if that is 0, sizes them for typical events. Throws an Error if the
/// sequence is not valid, or the pool cannot hold one event at the tables' limits.
Plan make_plan(const Sequence& sequence, uint32_t max_events, size_t pool_bytes, const std::vector<std::string>& kept);

/// The plan as a table for people.
std::string describe(const Plan& plan, const Sequence& sequence);

}  // namespace blau
