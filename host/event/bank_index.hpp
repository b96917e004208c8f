#pragma once

#include <array>
#include <bitset>
#include <limits>

#include "host/event/bank_tables.hpp"
#include "host/event/bytes.hpp"

namespace blau {

/// What an event's banks come to.
struct BankCensus {
  std::bitset<256> types;
  size_t payload_bytes = 0;

  bool has(BankType type) const { return types[static_cast<uint8_t>(type)]; }
};

/// Banks of one type and version that follow one another in a record.
struct BankRun {
  /// With their headers.
  Bytes stored;
  uint32_t banks = 0;
  BankType type = BankType::odin;
  uint8_t version = 0;
};

/// All that a run needs to know of an event's banks to count it and to pack it, for any sequence. An event has over a
/// thousand banks, so a worker looks through them once, and the one thread that sees every event never does.
struct BankIndex {
  static constexpr uint32_t cannot_be_packed = std::numeric_limits<uint32_t>::max();

  BankCensus census;
  /// What its banks would take in the record of a kept event, without those that only simulated events have.
  uint32_t detector_bytes = 0;
  uint32_t repeated_banks = 0, error_banks = 0;
  /// Those of each table when it is packed.
  std::array<uint32_t, bank_tables> words{};
  /// The banks of each table, in order of source, and no two with the same. Most records hold them just so, and then a
  /// run saves writing a list and fetching it again from memory. A table has a run or a list, and never both.
  std::array<BankRun, bank_tables> runs;
  std::array<std::vector<RawBank>, bank_tables> lists;
  /// If the payloads lie in one piece of memory, that piece.
  Bytes extent;
};

BankCensus census_of(const RawEvent& event);

/// The event must not be abridged.
BankIndex index_banks(const RawEvent& event);

/// The abridged event of a record's plain body. Throws Error with the cause if its banks do not fill it exactly.
RawEvent abridged_event(Bytes body, std::shared_ptr<const void> storage);

/// The same event, with all its banks in their list.
RawEvent unabridged(const RawEvent& event);

}  // namespace blau
