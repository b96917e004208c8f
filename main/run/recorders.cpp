#include "main/run/recorders.hpp"

#include "host/event/bank_index.hpp"
#include "host/event/mdf_record.hpp"
#include "host/output/dump.hpp"
#include "host/output/kept_record.hpp"

namespace blau {

Recorder dump_recorder(const CompiledMenu& menu, std::optional<WholeFile>& file) {
  const auto prepare = [&menu, &file](const Results& results, const BatchContents& /*batch*/) -> Recorder::Commit {
    std::string text;
    for (uint32_t event = results.begin(); event < results.end(); ++event) {
      append_dump(text, results, event, menu.line_names);
    }
    return [&file, text = std::move(text)] { file->write(text); };
  };
  return {.tables = dumped_tables(), .needs_raw_events = false, .prepare = prepare};
}

Recorder kept_event_recorder(const CompiledMenu& menu, std::optional<WholeFile>& file) {
  const auto prepare = [&menu, &file](const Results& results, const BatchContents& batch) -> Recorder::Commit {
    std::vector<std::byte> records;
    for (uint32_t event = results.begin(); event < results.end(); ++event) {
      if (fired_lines(results, event).empty()) continue;
      append_kept_record(records, unabridged(batch.raw_events[event]), menu, results, event);
    }
    add_checksums(records);
    return [&file, records = std::move(records)] { file->write(records); };
  };
  return {.tables = report_tables(), .needs_raw_events = true, .prepare = prepare};
}

Recorder check_recorder(Checker& total) {
  const auto prepare = [&total](const Results& results, const BatchContents& batch) -> Recorder::Commit {
    Checker part(total.menu());
    for (uint32_t event = results.begin(); event < results.end(); ++event)
      part.add(results, event, unabridged(batch.raw_events[event]));
    return [&total, part = std::move(part)] { total.merge(part); };
  };
  return {.tables = checked_tables(), .needs_raw_events = true, .prepare = prepare};
}

}  // namespace blau
