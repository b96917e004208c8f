#pragma once

#include <memory>
#include <span>

#include "stream/fragments.hpp"
#include "stream/plan.hpp"

namespace blau {

/// An event's words in each of the raw tables that a sequence reads.
using EventWords = std::vector<std::vector<uint32_t>>;
/// The same, where they already lie. They need not be aligned.
using EventBytes = std::span<const std::span<const std::byte>>;

/// The raw input of some events, in memory from which the device can fetch it in one copy. Engine::make_batch makes
/// one; clear it and use it again, since that memory is slow to get.
class Batch {
public:
  Batch(const Plan& plan, std::shared_ptr<std::byte> memory) : plan_(&plan), memory_(std::move(memory)) { clear(); }

  /// The raw tables that the sequence reads.
  std::span<const Port* const> inputs() const { return plan_->raw_tables; }
  uint32_t size() const { return events_; }
  uint32_t max_events() const { return plan_->max_events; }

  /// Makes room for an event with so many words in each of the inputs. False if the batch is full, which an empty one
  /// never is. An input beyond its table's limit gets no room, and makes the event too large.
  bool add_event(std::span<const size_t> words);

  /// The same, and fills that room.
  bool copy_event(EventBytes event);
  bool copy_event(const EventWords& event);

  /// The room that add_event or finish_gathering made, to be filled.
  std::span<uint32_t> words(uint32_t event, size_t input);

  void clear();

  // In place of add_event, a batch can say where its events lie, and leave the rest to the device: see fragments.hpp.

  /// Clears the batch, and gives the room for the sizes of the fragments, or none if they do not fit. The caller fills
  /// it, and the sources, which must lie in one registered buffer.
  std::span<FragmentSize> start_gathering(size_t sources, uint32_t events);
  std::span<FragmentSource> sources() { return sources_; }

  /// Makes room for the events: `words` has their sizes in one input after another. The caller then fills the inputs
  /// that have no sources. False if they do not fit.
  bool finish_gathering(std::span<const uint32_t> words);

  // What the device needs.

  std::span<const std::byte> bytes() const { return {memory_.get(), uploaded_words_ * sizeof(uint32_t)}; }
  bool has_work_for(size_t step) const { return (plan_->step_sources[step] & filled_) != 0; }
  bool is_gathered() const { return !sources_.empty(); }
  std::span<const StagedPiece> pieces() const { return pieces_; }
  Gathering gathering_in(std::byte* pool) const;

private:
  Range& range(uint32_t event, size_t input);
  /// For add_event. words_in(input) gives the event's size there.
  bool make_room(auto&& words_in);
  /// Moves `end` on.
  void place(uint32_t event, size_t input, size_t words, size_t& end);
  bool stage_sources();

  const Plan* plan_;
  std::shared_ptr<std::byte> memory_;
  uint32_t events_ = 0;
  uint32_t uploaded_words_ = 0;
  RawTableSet filled_ = any_batch;
  /// They follow the ranges, and their sizes follow them.
  std::span<FragmentSource> sources_;
  uint32_t places_word_ = 0;
  std::vector<StagedPiece> pieces_;
};

}  // namespace blau
