#pragma once

// Reads an output record as a later trigger stage would. It shares no code with the writer, and throws where the bytes
// break the format.

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace blau::test {

using Words = std::vector<uint32_t>;

struct DecodedBank {
  uint32_t type, version, source;
  std::vector<std::byte> payload;
};

struct DecodedObject {
  uint32_t class_id;
  std::vector<float> values;
  /// Indices of other objects.
  Words links;
  Words hit_ids;
};

struct DecodedRecord {
  size_t bytes;
  std::array<uint32_t, 4> trigger_mask;
  uint32_t checksum, run, orbit, bunch;
  std::vector<DecodedBank> banks;

  uint32_t encoding_key, tck, line_count;
  /// The number of candidates, by the decision ID of each line that fired.
  std::map<uint32_t, uint32_t> fired;
  Words routing_bits;
  std::vector<DecodedObject> objects;

  /// Throws unless there is exactly one bank of the type.
  Words words_of(uint32_t type) const;
};

/// The first record of the bytes.
DecodedRecord decode_record(std::span<const std::byte> bytes);

}  // namespace blau::test
