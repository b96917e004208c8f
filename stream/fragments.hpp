#pragma once

// Input that arrives in the order of its senders, and that the device puts in the order of events.
//
// An event's words in such a raw table are a count, two words for each of its fragments, and then the fragments, each
// padded with zeros to whole words. The two words are the source's label, with the fragment's bytes in the high half of
// the first, and the place of its first word, counted from the first fragment's, in the low bits of the second.

#include "stream/table.hpp"

namespace blau {

/// One sender's fragments for the events of a batch.
struct FragmentSource {
  /// They lie here, in memory that is registered with the engine.
  const std::byte* data;
  uint32_t bytes;
  /// The raw table that they go to. Sources are listed by this, and keep their order within it.
  uint32_t input;
  uint32_t label[2];
  /// Each fragment is padded to a multiple of this power of two.
  uint32_t alignment;
  /// Where `data` is copied to, in bytes from the start of the pool's staging area. The batch sets it.
  uint64_t staged;
};

/// The bytes of one source's fragment of one event, with `passed_over` added if it is not for the source's table.
using FragmentSize = uint16_t;
inline constexpr FragmentSize passed_over = 0x8000;

/// The device works these out from the sizes, since that would cost the host more than all else in a batch.
struct alignas(8) FragmentPlace {
  /// From the source's `data`.
  uint32_t offset;
  uint32_t size;
};

BLAU_DEVICE uint32_t room_taken(uint32_t size, uint32_t alignment) {
  return (size % passed_over + alignment - 1) & -alignment;
}

/// What a fragment adds to its event's words, besides the count.
constexpr uint32_t listed_words(uint32_t fragment_bytes) { return 2 + (fragment_bytes + 3) / 4; }

/// Host memory that goes to the staging area in one copy.
struct StagedPiece {
  const std::byte* from;
  uint64_t to, bytes;
};

/// All that is needed to put a staged batch in order, as the device sees it.
struct Gathering {
  const FragmentSource* sources;
  /// Those of one source after another.
  const FragmentSize* sizes;
  FragmentPlace* places;
  uint32_t source_count, events;
  std::byte* staging;
  /// The raw input, which starts with the ranges of one table after another.
  uint32_t* words;
  uint32_t inputs, max_events;
};

}  // namespace blau
