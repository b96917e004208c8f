#include "host/run/slice_job.hpp"

#include "host/event/packet_events.hpp"
#include "host/output/kept_record.hpp"
#include "host/run/shadow_check.hpp"

namespace blau {

DecidedSlice decide_slice(const Packet& slice, uint32_t first, const SliceWork& work, SliceTools& tools) {
  DecidedSlice decided;
  Packet rest = slice;
  for (uint32_t done = 0;; rest.skip(tools.batch.size())) {
    tools.turns.lend([&](Turn) { tools.packer.fill(rest, tools.batch); });
    const auto consume = [&](const Results& results) {
      decided.counts.add(results, work.menu.get(), tools.packer.detector_bytes());
      for (uint32_t event = results.begin(); event < results.end(); ++event) {
        if (results.rows<Decisions>(event).size() == 0) continue;
        decided.kept.push_back({first + done + event, report_of(results, event)});
      }
      if (work.shadow == nullptr) return;
      for (const uint32_t event : work.shadow->choose(results)) {
        work.shadow->check(copy_event(rest, event), results, event);
      }
    };
    tools.streams.lend([&](Stream& stream) { stream.process(tools.batch, consume); });
    done += tools.batch.size();
    if (done == slice.events()) break;
  }
  if (!work.menu) return decided;
  tools.turns.lend([&](Turn) { decided.outputs = make_records(slice, first, decided.kept, *work.menu, work.outputs); });
  return decided;
}

}  // namespace blau
