#pragma once

#include <array>
#include <vector>

#include "host/event/raw_event.hpp"
#include "stream/batch.hpp"

namespace blau {

/// Copies into a batch those banks of an event that the sequence reads, in the form of device/event/raw_banks.hpp.
class BankPacker {
public:
  /// `inputs` are those of the batches.
  explicit BankPacker(std::span<const Port* const> inputs);

  /// False, with the batch unchanged, if it is full.
  bool add(const RawEvent& event, Batch& batch);

  // The same in steps, for packing an event before its place is known. It must last until it is written.

  /// Its words in each input, for Batch::add_event.
  std::span<const size_t> measure(const RawEvent& event);
  /// The words that a batch will have room for: none if they are too many.
  size_t room_for(size_t input) const { return words_[input] > inputs_[input].max_words ? 0 : words_[input]; }
  void write(size_t input, std::span<uint32_t> words) const;

private:
  struct Input {
    /// Its place in `banks_`, which is past the end for RawOmissions.
    size_t table;
    size_t max_words;
  };

  void sort_banks(const RawEvent& event);

  std::vector<Input> inputs_;
  /// For each raw table that lists banks. They are kept from event to event, so that nothing allocates.
  std::array<std::vector<const RawBank*>, 7> banks_;
  std::vector<size_t> words_;
  uint32_t repeated_banks_ = 0;
  uint32_t error_banks_ = 0;
};

}  // namespace blau
