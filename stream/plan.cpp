#include "stream/plan.hpp"

#include <algorithm>

#include "stream/data_flow.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

constexpr uint32_t max_events_per_batch = 20000;
constexpr size_t alignment = 256;
constexpr double megabyte = 1e6;
/// Few events spill, and a batch in which more do is run in parts.
constexpr double typical_spill_bytes = 48 << 10;

constexpr Port too_large{
    .kind = Port::Kind::fault, .name = "event_too_large", .meaning = "the event passed a limit of the reconstruction"};

size_t aligned(size_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

/// Returns the end of a block, and moves it on to make room for `bytes`.
size_t extend(size_t& end, size_t bytes) { return std::exchange(end, aligned(end + bytes)); }

/// Room for a batch of `scale` times typical events, and always for one at the limit. Indices must fit in 31 bits.
uint32_t capacity_for(double typical, double limit, double events, double scale, double cells_per_row = 1) {
  const double wanted = std::clamp(typical * events * scale, limit, limit * events);
  return aligned(static_cast<size_t>(std::min(wanted, 2e9 / cells_per_row)));
}

void list_tables(Plan& plan, const Sequence& sequence, const std::vector<std::string>& kept) {
  const auto last_step = static_cast<uint32_t>(sequence.steps.size() - 1);
  for (const TableFlow& flow : trace_data_flow(sequence.steps).tables) {
    if (flow.port->is_raw) {
      plan.raw_tables.push_back(flow.port);
      continue;
    }
    const bool is_kept = std::find(kept.begin(), kept.end(), flow.name) != kept.end();
    plan.tables.push_back(
        {std::string(flow.name), flow.port, flow.first_step, is_kept ? last_step : flow.last_step, is_kept});
  }
}

void trace_sources(Plan& plan, const Sequence& sequence) {
  std::map<std::string_view, RawTableSet> of_table;
  for (size_t input = 0; input < plan.raw_tables.size(); ++input) {
    of_table[plan.raw_tables[input]->name] = raw_table_bit(input);
  }
  for (const Step& step : sequence.steps) {
    RawTableSet sources = step.algorithm->is_idle_without_input ? 0 : any_batch;
    for (const Port& port : step.algorithm->ports) {
      if (port.reads()) sources |= of_table[step.table_for(port)];
    }
    for (const Port& port : step.algorithm->ports) {
      if (port.writes()) of_table[step.table_for(port)] |= sources;
    }
    plan.step_sources.push_back(sources);
  }
}

void list_totals(Plan& plan, const Sequence& sequence) {
  plan.totals.resize(max_faults + max_counters);
  plan.totals[too_large_fault] = &too_large;
  for (const Step& step : sequence.steps) {
    for (const Port& port : step.algorithm->ports) {
      if (port.kind != Port::Kind::fault && port.kind != Port::Kind::counter) continue;
      plan.totals[plan.total_of(port)] = &port;
    }
  }
}

void add_histogram(Plan& plan, const Step& step, const Port& port) {
  const double range = port.highest - port.lowest;
  if (port.bins < 1 || port.bins > Histogram::max_bins || !(range > 0 && std::isfinite(range))) {
    throw Error("the histogram {} of {} has {} bins from {:g} to {:g}. Give it 1 to {}, in a finite range that rises.",
                port.name, step.name, port.bins, port.lowest, port.highest, Histogram::max_bins);
  }
  const auto axis_of = [](const Port& of) { return std::tuple(of.bins, of.lowest, of.highest, of.unit); };
  const PlannedHistogram* earlier = plan.find_histogram(port.name);
  if (earlier == nullptr) {
    plan.histograms.push_back({&port});
  } else if (axis_of(*earlier->port) != axis_of(port)) {
    throw Error("the histogram {} of {} has other bins than an earlier one of that name. Rename either.", port.name,
                step.name);
  }
}

void list_histograms(Plan& plan, const Sequence& sequence) {
  for (const Step& step : sequence.steps) {
    for (const Port& port : step.algorithm->ports) {
      if (port.kind == Port::Kind::histogram) add_histogram(plan, step, port);
    }
  }
}

void lay_out_control(Plan& plan, size_t steps) {
  size_t end = aligned(sizeof(BatchState));
  plan.statuses = extend(end, plan.max_events * sizeof(EventStatus));
  for (PlannedHistogram& histogram : plan.histograms) {
    histogram.cells = extend(end, Histogram::cells_for(histogram.port->bins) * sizeof(uint32_t));
  }
  for (const bool kept : {true, false}) {
    for (PlannedTable& table : plan.tables) {
      if (table.is_kept == kept) table.ranges = extend(end, plan.max_events * sizeof(Range));
    }
    if (kept) plan.reported_bytes = end;
  }
  for (PlannedTable& table : plan.tables) table.claimed = extend(end, sizeof(uint32_t));
  plan.spill_claims = extend(end, steps * sizeof(uint32_t));
  plan.order = extend(end, plan.max_events * sizeof(uint32_t));
  plan.control_bytes = end;
}

/// Gives each table, largest first, the lowest place that no table alive at the same time holds.
size_t place_tables(std::vector<PlannedTable>& tables, size_t start) {
  std::vector<PlannedTable*> waiting;
  waiting.reserve(tables.size());
  for (PlannedTable& table : tables) waiting.push_back(&table);
  std::stable_sort(waiting.begin(), waiting.end(),
                   [](auto* left, auto* right) { return left->bytes() > right->bytes(); });

  std::vector<PlannedTable*> by_place;
  size_t end = start;
  for (PlannedTable* table : waiting) {
    table->columns = start;
    for (const PlannedTable* other : by_place) {
      if (other->last_step < table->first_step || table->last_step < other->first_step) continue;
      if (table->columns + table->bytes() <= other->columns) break;
      table->columns = std::max(table->columns, other->columns + other->bytes());
    }
    const auto later = [&](const PlannedTable* other) { return other->columns > table->columns; };
    by_place.insert(std::find_if(by_place.begin(), by_place.end(), later), table);
    end = std::max(end, table->columns + table->bytes());
  }
  return end;
}

void lay_out_data(Plan& plan, double scale) {
  double typical_words = 0;
  double max_words = 0;
  for (const Port* port : plan.raw_tables) {
    typical_words += port->table.typical_rows;
    max_words += port->table.max_rows;
  }
  plan.input_words =
      plan.raw_range_words() + capacity_for(typical_words, max_words, plan.max_events, std::min(scale, 1.0));
  plan.spill_units =
      capacity_for(typical_spill_bytes / spill_unit, double{max_scratch_bytes} / spill_unit, plan.max_events, scale);

  size_t end = plan.control_bytes;
  plan.input = extend(end, size_t{plan.input_words} * sizeof(uint32_t));
  plan.spill = extend(end, size_t{plan.spill_units} * spill_unit);
  plan.mirror_bytes = plan.reported_bytes;
  for (PlannedTable& table : plan.tables) {
    const Port& port = *table.port;
    table.capacity = capacity_for(port.table.typical_rows, port.table.max_rows, plan.max_events, scale,
                                  static_cast<double>(port.row_bytes) / port.column_bytes);
    if (table.is_kept) table.mirrored_columns = extend(plan.mirror_bytes, table.bytes());
  }
  plan.pool_bytes = place_tables(plan.tables, end);
}

void fit_to_pool(Plan& plan, size_t pool_bytes) {
  lay_out_data(plan, 0);
  if (plan.pool_bytes > pool_bytes) {
    throw Error(
        "a pool of {:g} MB cannot hold one event at the limits of this sequence. Give each stream at least {} MB.",
        pool_bytes / megabyte, std::ceil(plan.pool_bytes / megabyte));
  }
  double fits = 0;
  double too_much = 1024;
  while (too_much - fits > 1e-3) {
    const double scale = (fits + too_much) / 2;
    lay_out_data(plan, scale);
    (plan.pool_bytes <= pool_bytes ? fits : too_much) = scale;
  }
  lay_out_data(plan, fits);
}

}  // namespace

const PlannedTable* Plan::find(std::string_view table, std::optional<size_t> step) const {
  const auto found = std::find_if(tables.begin(), tables.end(), [&](const PlannedTable& other) {
    return other.name == table && (other.port->kind != Port::Kind::workspace || step == other.first_step);
  });
  return found == tables.end() ? nullptr : &*found;
}

uint32_t Plan::total_of(const Port& port) const {
  const bool is_fault = port.kind == Port::Kind::fault;
  for (uint32_t total = is_fault ? 0 : max_faults; total < (is_fault ? max_faults : totals.size()); ++total) {
    if (totals[total] == nullptr || totals[total]->name == port.name) return total;
  }
  throw Error("a sequence can have {} faults and {} counters, and {} is one too many. Let some share a name.",
              max_faults, max_counters, port.name);
}

const PlannedHistogram* Plan::find_histogram(std::string_view name) const {
  const auto found = std::ranges::find(histograms, name, [](const PlannedHistogram& each) { return each.port->name; });
  return found == histograms.end() ? nullptr : &*found;
}

Plan make_plan(const Sequence& sequence, uint32_t max_events, size_t pool_bytes, const std::vector<std::string>& kept) {
  sequence.validate();
  if (max_events < 1 || max_events > max_events_per_batch) {
    throw Error("a batch cannot hold {} events. Choose 1 to {}.", max_events, max_events_per_batch);
  }
  Plan plan{.max_events = max_events};
  list_tables(plan, sequence, kept);
  trace_sources(plan, sequence);
  list_totals(plan, sequence);
  list_histograms(plan, sequence);
  lay_out_control(plan, sequence.steps.size());
  if (pool_bytes == 0) {
    lay_out_data(plan, 1);
  } else {
    fit_to_pool(plan, pool_bytes);
  }
  return plan;
}

std::string describe(const Plan& plan, const Sequence& sequence) {
  std::string text = fmt::format("Memory plan: {:.1f} MB a stream, for batches of {} events\n",
                                 plan.pool_bytes / megabyte, plan.max_events);
  const auto row = [&](std::string_view name, size_t offset, size_t bytes, std::string_view lifetime) {
    text += fmt::format("  {:<26}{:>9.1f}{:>9.1f}  {}\n", name, offset / megabyte, bytes / megabyte, lifetime);
  };
  text += fmt::format("  {:<26}{:>9}{:>9}  {}\n", "Table", "At MB", "Size MB", "Lifetime");
  row("(control)", 0, plan.control_bytes, "always");
  row("(raw input)", plan.input, size_t{plan.input_words} * sizeof(uint32_t), "always");
  row("(spilled scratch)", plan.spill, size_t{plan.spill_units} * spill_unit, "always");
  for (const PlannedTable& table : plan.tables) {
    const std::string& last = table.is_kept ? "the host" : sequence.steps[table.last_step].name;
    row(table.name, table.columns, table.bytes(), fmt::format("{} to {}", sequence.steps[table.first_step].name, last));
  }
  return text;
}

}  // namespace blau
