#include "host/run/batch_filler.hpp"

#include "host/output/kept_record.hpp"

namespace blau {
namespace {

/// A batch ends early rather than hold more raw events than this: with truth they are ten times their packed size.
constexpr size_t max_held_bytes = 64 << 20;
constexpr size_t max_group_events = 64;

struct Copy {
  std::span<uint32_t> to;
  const uint32_t* from;
};

}  // namespace

/// Events that one job packs.
struct BatchFiller::Group {
  std::vector<RawEvent> events;
  size_t payload_bytes = 0;
  std::optional<double> progress;

  std::vector<uint32_t> detector_bytes;
  /// For each event, and within that for each input: its number of words, and where they are.
  std::vector<size_t> sizes;
  std::vector<const uint32_t*> starts;
  std::vector<std::unique_ptr<uint32_t[]>> words;

  void pack(BankPacker packer, bool keeps_events) {
    for (const RawEvent& event : events) {
      detector_bytes.push_back(blau::detector_bytes(event));
      const std::span<const size_t> own_sizes = packer.measure(event);
      sizes.insert(sizes.end(), own_sizes.begin(), own_sizes.end());
      size_t total = 0;
      for (size_t input = 0; input < own_sizes.size(); ++input) total += packer.room_for(input);
      uint32_t* next = words.emplace_back(std::make_unique_for_overwrite<uint32_t[]>(total)).get();
      for (size_t input = 0; input < own_sizes.size(); ++input) {
        starts.push_back(next);
        packer.write(input, {next, packer.room_for(input)});
        next += packer.room_for(input);
      }
    }
    if (!keeps_events) events.clear();
  }

  size_t size() const { return detector_bytes.size(); }
};

void BatchContents::wait_until_filled() const {
  for (const std::shared_future<void>& copy : copies) copy.wait();
}

BatchFiller::BatchFiller(EventSource& source, std::span<const Port* const> inputs, bool holds_raw_events)
    : source_(source), packer_(inputs), holds_raw_events_(holds_raw_events) {}

bool BatchFiller::has_events() {
  if (group_ && next_event_ < group_->size()) return true;
  pack_ahead();
  if (ahead_.empty()) return false;
  group_ = ahead_.take();
  next_event_ = 0;
  return true;
}

void BatchFiller::pack_ahead() {
  while (!has_source_ended_ && ahead_.has_room()) {
    auto group = std::make_shared<Group>();
    group->events.reserve(max_group_events);
    while (!has_source_ended_ && group->events.size() < max_group_events && group->payload_bytes < job_bytes) {
      std::optional<RawEvent> event = source_.next();
      has_source_ended_ = !event;
      if (event) group->payload_bytes += census_of(group->events.emplace_back(std::move(*event))).payload_bytes;
    }
    if (group->events.empty()) return;
    group->progress = source_.progress();
    ahead_.add(group->payload_bytes, [group, packer = packer_, keeps_events = holds_raw_events_]() mutable {
      group->pack(std::move(packer), keeps_events);
      return std::move(group);
    });
  }
}

void BatchFiller::fill(Batch& batch, BatchContents& contents) {
  batch.clear();
  contents = {};
  size_t held_bytes = 0;
  while (has_events() && place_events(batch, contents, held_bytes)) continue;
}

bool BatchFiller::place_events(Batch& batch, BatchContents& contents, size_t& held_bytes) {
  const size_t inputs = batch.inputs().size();
  std::vector<Copy> copies;
  copies.reserve(inputs * group_->size());
  for (; next_event_ < group_->size() && held_bytes < max_held_bytes; ++next_event_) {
    const size_t first = next_event_ * inputs;
    if (!batch.add_event(std::span(group_->sizes).subspan(first, inputs))) break;
    for (size_t input = 0; input < inputs; ++input) {
      copies.push_back({batch.words(batch.size() - 1, input), group_->starts[first + input]});
    }
    contents.detector_bytes.push_back(group_->detector_bytes[next_event_]);
    if (!holds_raw_events_) continue;
    held_bytes += census_of(contents.raw_events.emplace_back(std::move(group_->events[next_event_]))).payload_bytes;
  }
  progress_ = group_->progress;
  const bool is_whole = next_event_ == group_->size();
  contents.copies.push_back(start_job([group = group_, copies = std::move(copies)]() mutable {
    for (const Copy& copy : copies) std::copy_n(copy.from, copy.to.size(), copy.to.begin());
    // The future keeps the job, which would keep the words.
    group.reset();
  }));
  return is_whole;
}

}  // namespace blau
