#include "host/run/batch_filler.hpp"

namespace blau {
namespace {

/// A batch ends early rather than hold more raw events than this: with truth they are several times their packed size.
constexpr size_t max_held_bytes = 256 << 20;
constexpr size_t max_group_events = 128;

bool has_index(const RawEvent& event) { return event.index != nullptr; }

}  // namespace

void BatchContents::wait_until_filled() const {
  for (const std::shared_future<void>& copy : copies) copy.get();
}

void BatchContents::wait_until_idle() const {
  for (const std::shared_future<void>& copy : copies) copy.wait();
}

BatchFiller::BatchFiller(EventSource& source, std::span<const Port* const> inputs, bool holds_raw_events)
    : source_(source), packer_(inputs), holds_raw_events_(holds_raw_events) {}

bool BatchFiller::has_events() {
  if (next_event_ == group_.events.size()) {
    group_ = next_group();
    next_event_ = 0;
  }
  return !group_.events.empty();
}

BatchFiller::Group BatchFiller::next_group() {
  while (!has_source_ended_ && ahead_.has_room()) {
    Group group = read_group();
    if (ahead_.empty() && std::ranges::all_of(group.events, has_index)) return group;
    const size_t bytes = group.payload_bytes;
    ahead_.add(bytes, [group = std::move(group)]() mutable {
      for (RawEvent& event : group.events) {
        if (!event.index) event.index = std::make_shared<const BankIndex>(index_banks(event));
      }
      return std::move(group);
    });
  }
  return ahead_.empty() ? Group{} : ahead_.take();
}

BatchFiller::Group BatchFiller::read_group() {
  Group group;
  group.events.reserve(max_group_events);
  while (!has_source_ended_ && group.events.size() < max_group_events && group.payload_bytes < job_bytes) {
    std::optional<RawEvent> event = source_.next();
    has_source_ended_ = !event;
    if (event) group.payload_bytes += census_of(group.events.emplace_back(std::move(*event))).payload_bytes;
  }
  group.progress = source_.progress();
  return group;
}

void BatchFiller::fill(Batch& batch, BatchContents& contents) {
  batch.clear();
  contents.raw_events.clear();
  contents.detector_bytes.clear();
  contents.copies.clear();
  size_t held_bytes = 0;
  while (has_events() && place_events(batch, contents, held_bytes)) continue;
}

bool BatchFiller::place_events(Batch& batch, BatchContents& contents, size_t& held_bytes) {
  const uint32_t first_place = batch.size();
  std::vector<RawEvent> placed;
  placed.reserve(std::min<size_t>(group_.events.size() - next_event_, max_group_events));
  for (; next_event_ < group_.events.size() && held_bytes < max_held_bytes; ++next_event_) {
    RawEvent& event = group_.events[next_event_];
    if (!packer_.make_room(*event.index, batch)) break;
    contents.detector_bytes.push_back(event.index->detector_bytes);
    if (holds_raw_events_) {
      // The bytes outlast the job, since the batch is not committed before it is filled.
      held_bytes += event.index->census.payload_bytes;
      placed.push_back({.index = std::move(event.index)});
      contents.raw_events.push_back(std::move(event));
    } else {
      placed.push_back(std::move(event));
    }
  }
  progress_ = group_.progress;
  contents.copies.push_back(start_job([&packer = packer_, &batch, first_place, placed = std::move(placed)]() mutable {
    for (size_t event = 0; event < placed.size(); ++event) {
      const BankIndex* next = event + 1 < placed.size() ? placed[event + 1].index.get() : nullptr;
      packer.write(*placed[event].index, batch, first_place + event, next);
    }
    // The future keeps the job, which would keep the events.
    placed = {};
  }));
  return next_event_ == group_.events.size();
}

}  // namespace blau
