#include "main/run/recorders.hpp"

#include "host/event/bank_index.hpp"
#include "host/event/mdf_record.hpp"
#include "host/output/dump.hpp"
#include "host/output/kept_record.hpp"

namespace blau {
namespace {

/// A guess is enough. It saves copying the records each time that they outgrow their room.
size_t likely_kept_bytes(const Results& results, const BatchContents& batch) {
  constexpr size_t ample_report_bytes = 4096;
  size_t bytes = 0;
  for (uint32_t event = results.begin(); event < results.end(); ++event) {
    if (!fired_lines(results, event).empty()) bytes += batch.detector_bytes[event] + ample_report_bytes;
  }
  return bytes;
}

}  // namespace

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

Recorder kept_event_recorder(CompiledMenu menu, const Provenance& provenance, std::optional<WholeFile>& file) {
  menu.provenance = provenance;
  const auto prepare = [menu = std::move(menu), &file](const Results& results,
                                                       const BatchContents& batch) -> Recorder::Commit {
    std::vector<std::byte> records;
    records.reserve(likely_kept_bytes(results, batch));
    for (uint32_t event = results.begin(); event < results.end(); ++event) {
      if (fired_lines(results, event).empty()) continue;
      append_kept_record(records, batch.raw_events[event], menu, results, event);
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
