#pragma once

#include <array>

#include "host/event/bytes.hpp"
#include "host/event/raw_event.hpp"

namespace blau {

/// What a record's header says of its event.
struct RecordLabel {
  /// The three routing words after the trigger, then all ones.
  std::array<uint32_t, 4> trigger_mask = {~0U, ~0U, ~0U, ~0U};
  uint32_t run = 0, orbit = 0, bunch = 0;
};

enum class RecordBody : uint8_t { banks = 1, prototype_mep = 2 };

/// The start of every record of an MDF file, as it is stored.
struct MdfHeader {
  /// Three copies of the record's size in bytes, this header included.
  std::array<uint32_t, 3> sizes{};
  /// 0 means none.
  uint32_t checksum = 0;
  /// The low four bits are 0 for a plain body.
  uint8_t compression = 0;
  /// Version 3, with 7 words of label.
  uint8_t format = 0x37;
  RecordBody body = RecordBody::banks;
  uint8_t unused = 0;
  RecordLabel label;

  bool is_compressed() const { return (compression & 0xF) != 0; }
};
static_assert(sizeof(MdfHeader) == 48);

struct BankHeader {
  static constexpr uint16_t bank_magic = 0xCBCB;

  uint16_t magic;
  /// With this header, and without padding.
  uint16_t length;
  BankType type;
  uint8_t version;
  uint16_t source;
};

inline constexpr size_t max_bank_payload = 65527;

/// With the bank's header and padding.
inline size_t stored_bank_bytes(size_t payload_bytes) { return round_up(sizeof(BankHeader) + payload_bytes, 4); }

/// With run, orbit and bunch from the event's ODIN bank, or 0 if it has none.
RecordLabel label_of(const RawEvent& event);

/// Appends one uncompressed record with a checksum. Throws Error, and appends nothing, if a payload is too long.
void append_mdf_record(std::vector<std::byte>& records, std::span<const RawBank> banks, const RecordLabel& label);

// The same in steps, which is much faster for many records.

/// The size of a record that starts with `stored_bytes` of banks, and ends with these. Throws Error as above.
size_t record_bytes(size_t stored_bytes, std::span<const RawBank> last_banks);
/// Writes all of that record but its first banks and its checksum.
void complete_record(std::span<std::byte> record, size_t stored_bytes, std::span<const RawBank> last_banks,
                     const RecordLabel& label);
/// `stored` are the first banks, as a record stores them.
void append_record_without_checksum(std::vector<std::byte>& records, Bytes stored, std::span<const RawBank> last_banks,
                                    const RecordLabel& label);
void add_checksums(std::span<std::byte> records);

/// Throws the Error that says why no whole bank starts there.
[[noreturn]] void refuse_bank(Bytes body, size_t offset);

/// The bank that starts at `offset` of a plain body, which it points into. Throws Error with the cause unless it is
/// whole.
inline RawBank bank_at(Bytes body, size_t offset) {
  if (offset + sizeof(BankHeader) > body.size()) refuse_bank(body, offset);
  BankHeader header;
  std::memcpy(&header, &body[offset], sizeof header);
  const size_t end = offset + round_up(header.length, 4);
  if (header.magic != BankHeader::bank_magic || header.length < sizeof header || end > body.size()) {
    refuse_bank(body, offset);
  }
  return {header.type, header.version, header.source,
          body.subspan(offset + sizeof header, header.length - sizeof header)};
}

/// Each header leads to the next, so without this every one would wait for memory in turn. GCC would drop a call to a
/// function that only prefetches.
[[gnu::always_inline]] inline void prefetch_banks_after(const std::byte* bank) {
  for (const size_t ahead : {1024, 1088}) __builtin_prefetch(bank + ahead);
}

/// Visits all the banks of a plain body.
void for_each_bank(Bytes body, auto&& visit) {
  for (size_t offset = 0; offset < body.size();) {
    prefetch_banks_after(&body[offset]);
    const RawBank bank = bank_at(body, offset);
    visit(bank);
    offset += stored_bank_bytes(bank.payload.size());
  }
}

/// Lists them.
std::vector<RawBank> parse_banks(Bytes body);

}  // namespace blau
