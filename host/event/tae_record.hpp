#pragma once

// One MDF record for all the crossings of a time-alignment (TAE) group. Its first bank says where each one's banks lie.

#include "host/event/raw_event.hpp"

namespace blau {

/// An entry in the first bank.
struct TaePlace {
  /// 0 for the central one.
  int32_t crossing;
  /// In bytes, counted from the end of the first bank.
  uint32_t offset, size;
};

inline constexpr uint8_t tae_header_version = 0;

/// The crossings are in order, odd in number and not abridged.
void append_tae_record(std::vector<std::byte>& records, std::span<const RawEvent> crossings);

}  // namespace blau
