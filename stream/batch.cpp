#include "stream/batch.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <stdexcept>
#include <utility>

namespace blau {

bool Batch::make_room(auto&& words_in) {
  if (events_ == plan_->max_events) return false;
  size_t end = uploaded_words_;
  for (size_t input = 0; input < inputs().size(); ++input) place(events_, input, words_in(input), end);
  if (end > plan_->input_words) return false;
  uploaded_words_ = end;
  ++events_;
  return true;
}

bool Batch::add_event(std::span<const size_t> words) {
  return make_room([&](size_t input) { return words[input]; });
}

bool Batch::copy_event(EventBytes event) {
  if (event.size() != inputs().size()) throw std::logic_error("an event does not have the sequence's raw tables");
  if (!make_room([&](size_t input) { return event[input].size() / sizeof(uint32_t); })) return false;
  for (size_t input = 0; input < event.size(); ++input) {
    const std::span<std::byte> room = std::as_writable_bytes(words(events_ - 1, input));
    std::copy_n(event[input].data(), room.size(), room.data());
  }
  return true;
}

bool Batch::copy_event(const EventWords& event) {
  boost::container::small_vector<std::span<const std::byte>, 8> bytes;
  for (const std::vector<uint32_t>& words : event) bytes.push_back(std::as_bytes(std::span(words)));
  return copy_event(EventBytes(bytes.data(), bytes.size()));
}

void Batch::place(uint32_t event, size_t input, size_t words, size_t& end) {
  if (words > inputs()[input]->table.max_rows) {
    range(event, input) = too_large_input;
    return;
  }
  range(event, input) = {static_cast<uint32_t>(end), static_cast<uint32_t>(words)};
  end += words;
  if (words > 0) filled_ |= raw_table_bit(input);
}

std::span<uint32_t> Batch::words(uint32_t event, size_t input) {
  const Range place = range(event, input);
  if (place.size == too_large_input.size) return {};
  return {reinterpret_cast<uint32_t*>(memory_.get()) + place.begin, place.size};
}

void Batch::clear() {
  events_ = 0;
  filled_ = any_batch;
  uploaded_words_ = plan_->raw_range_words();
  sources_ = {};
  pieces_.clear();
}

std::span<FragmentSize> Batch::start_gathering(size_t sources, uint32_t events) {
  clear();
  const size_t fragments = sources * events;
  const size_t end = uploaded_words_ + (sources * sizeof(FragmentSource) + fragments * sizeof(FragmentSize) + 3) / 4;
  if (events > plan_->max_events || end > plan_->input_words) return {};
  sources_ = {reinterpret_cast<FragmentSource*>(memory_.get() + bytes().size()), sources};
  events_ = events;
  uploaded_words_ = end;
  return {reinterpret_cast<FragmentSize*>(sources_.data() + sources_.size()), fragments};
}

bool Batch::finish_gathering(std::span<const uint32_t> words) {
  size_t end = uploaded_words_;
  // What the caller fills comes first, so that it is uploaded with the sizes.
  for (const bool by_device : {false, true}) {
    for (uint32_t input = 0; input < inputs().size(); ++input) {
      if (std::ranges::binary_search(sources_, input, {}, &FragmentSource::input) != by_device) continue;
      for (uint32_t event = 0; event < events_; ++event) place(event, input, words[input * events_ + event], end);
    }
    if (end > plan_->input_words) return false;
    if (!by_device) uploaded_words_ = end;
  }
  places_word_ = end + end % 2;
  return places_word_ + sources_.size() * events_ * sizeof(FragmentPlace) / 4 <= plan_->input_words && stage_sources();
}

bool Batch::stage_sources() {
  // The link moves this much in the time that it takes to start another copy.
  constexpr size_t largest_gap = 16 << 10;
  // A copy is fastest if both its ends lie alike in their cache lines.
  constexpr size_t line = 128;

  std::vector<FragmentSource*> by_address;
  for (FragmentSource& source : sources_) {
    if ((filled_ & raw_table_bit(source.input)) == 0) source.bytes = 0;
    if (source.bytes > 0) by_address.push_back(&source);
  }
  std::ranges::sort(by_address, {}, &FragmentSource::data);

  size_t end = 0;
  for (FragmentSource* source : by_address) {
    if (pieces_.empty() || std::cmp_greater(source->data - pieces_.back().from, pieces_.back().bytes + largest_gap)) {
      const size_t start = (end / line + 1) * line + reinterpret_cast<size_t>(source->data) % line;
      pieces_.push_back({source->data, start, 0});
    }
    StagedPiece& piece = pieces_.back();
    const size_t offset = source->data - piece.from;
    source->staged = piece.to + offset;
    piece.bytes = std::max(piece.bytes, offset + source->bytes);
    end = piece.to + piece.bytes;
  }
  return end + line <= plan_->staging_bytes();
}

Gathering Batch::gathering_in(std::byte* pool) const {
  auto* words = reinterpret_cast<uint32_t*>(pool + plan_->input);
  const auto* sources = reinterpret_cast<const FragmentSource*>(words + plan_->raw_range_words());
  return {.sources = sources,
          .sizes = reinterpret_cast<const FragmentSize*>(sources + sources_.size()),
          .places = reinterpret_cast<FragmentPlace*>(words + places_word_),
          .source_count = static_cast<uint32_t>(sources_.size()),
          .events = events_,
          .staging = pool + plan_->spill,
          .words = words,
          .inputs = static_cast<uint32_t>(inputs().size()),
          .max_events = plan_->max_events};
}

Range& Batch::range(uint32_t event, size_t input) {
  return reinterpret_cast<Range*>(memory_.get())[input * plan_->max_events + event];
}

}  // namespace blau
