#include "host/run/slice_job.hpp"

#include "host/event/mdf_record.hpp"
#include "host/event/packet_events.hpp"
#include "host/output/kept_record.hpp"
#include "host/run/shadow_check.hpp"

namespace blau {
namespace {

void make_records(const Packet& slice, uint32_t first, const SliceWork& work, DecidedSlice& decided) {
  std::vector<uint32_t> places;
  for (const ReportedEvent& event : decided.kept) places.push_back(event.index - first);
  const std::vector<RawEvent> events = copy_events(slice, places);
  decided.outputs.resize(work.outputs.size());
  // Reports are a small part of a record. Memory that is reserved and never touched costs nothing.
  const size_t likely_bytes = decided.counts.selected.words * 5;
  for (Records& records : decided.outputs) records.bytes.reserve(likely_bytes);
  for (size_t index = 0; index < events.size(); ++index) {
    route_event(events[index], decided.kept[index].report, *work.menu, work.outputs, decided.outputs);
  }
  for (Records& records : decided.outputs) add_checksums(records.bytes);
}

}  // namespace

DecidedSlice decide_slice(const Packet& slice, uint32_t first, const SliceWork& work, SliceTools& tools) {
  DecidedSlice decided;
  Packet rest = slice;
  for (uint32_t done = 0;; rest.skip(tools.batch.size())) {
    tools.packer.fill(rest, tools.batch);
    tools.streams.process(tools.batch, [&](const Results& results) {
      decided.counts.add(results, work.menu.get(), tools.packer.detector_bytes());
      for (uint32_t event = results.begin(); event < results.end(); ++event) {
        if (results.rows<Decisions>(event).size() == 0) continue;
        decided.kept.push_back({first + done + event, report_of(results, event)});
      }
      if (work.shadow == nullptr) return;
      for (const uint32_t event : work.shadow->choose(results)) {
        work.shadow->check(copy_events(rest, {&event, 1}).front(), results, event);
      }
    });
    done += tools.batch.size();
    if (done == slice.events()) break;
  }
  make_records(slice, first, work, decided);
  return decided;
}

}  // namespace blau
