#pragma once

#include <memory>
#include <span>

#include "stream/plan.hpp"

namespace blau {

/// The raw input of some events, in memory from which the device can fetch it in one copy. Engine::make_batch makes
/// one; clear it and use it again, since that memory is slow to get.
class Batch {
public:
  Batch(const Plan& plan, std::shared_ptr<std::byte> memory) : plan_(&plan), memory_(std::move(memory)) { clear(); }

  /// The raw tables that the sequence reads.
  std::span<const Port* const> inputs() const { return plan_->raw_tables; }
  uint32_t size() const { return events_; }

  /// Makes room for an event with so many words in each of the inputs. False if the batch is full, which an empty one
  /// never is. An input beyond its table's limit gets no room, and makes the event too large.
  bool add_event(std::span<const size_t> words);

  /// The room that add_event made, to be filled.
  std::span<uint32_t> words(uint32_t event, size_t input);

  void clear();

  /// What the device needs.
  std::span<const std::byte> bytes() const { return {memory_.get(), used_words_ * sizeof(uint32_t)}; }

  bool has_work_for(size_t step) const { return (plan_->step_sources[step] & filled_) != 0; }

private:
  Range& range(uint32_t event, size_t input);

  const Plan* plan_;
  std::shared_ptr<std::byte> memory_;
  uint32_t events_ = 0;
  uint32_t used_words_ = 0;
  RawTableSet filled_ = any_batch;
};

}  // namespace blau
