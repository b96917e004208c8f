#include "stream/batch.hpp"

namespace blau {

bool Batch::add_event(std::span<const size_t> words) {
  if (events_ == plan_->max_events) return false;
  size_t end = used_words_;
  for (size_t input = 0; input < inputs().size(); ++input) {
    if (words[input] > inputs()[input]->table.max_rows) {
      range(events_, input) = too_large_input;
    } else {
      range(events_, input) = {static_cast<uint32_t>(end), static_cast<uint32_t>(words[input])};
      end += words[input];
      if (words[input] > 0) filled_ |= raw_table_bit(input);
    }
  }
  if (end > plan_->input_words) return false;
  used_words_ = end;
  ++events_;
  return true;
}

std::span<uint32_t> Batch::words(uint32_t event, size_t input) {
  const Range place = range(event, input);
  if (place.size == too_large_input.size) return {};
  return {reinterpret_cast<uint32_t*>(memory_.get()) + place.begin, place.size};
}

void Batch::clear() {
  events_ = 0;
  filled_ = any_batch;
  used_words_ = plan_->raw_range_words();
}

Range& Batch::range(uint32_t event, size_t input) {
  return reinterpret_cast<Range*>(memory_.get())[input * plan_->max_events + event];
}

}  // namespace blau
