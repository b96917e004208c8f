#pragma once

#include <array>
#include <vector>

#include "host/event/raw_event.hpp"
#include "stream/batch.hpp"

namespace blau {

/// Copies into a batch those banks of an event that the sequence reads, in the form of device/event/raw_banks.hpp.
class BankPacker {
public:
  /// False, with the batch unchanged, if it is full.
  bool add(const RawEvent& event, Batch& batch);

private:
  void sort_banks(const RawEvent& event);

  /// For each raw table that lists banks. They are kept from event to event, so that nothing allocates.
  std::array<std::vector<const RawBank*>, 7> banks_;
  std::vector<size_t> words_;
  uint32_t repeated_banks_ = 0;
  uint32_t error_banks_ = 0;
};

}  // namespace blau
