#pragma once

#include <array>
#include <bitset>
#include <limits>

#include "host/event/bytes.hpp"
#include "host/event/raw_event.hpp"

namespace blau {

/// The raw tables of device/event/raw_banks.hpp that list banks.
enum BankTable : uint8_t { odin_table, clusters_table, pixels_table, ut_table, scifi_table, muon_table, ecal_table };
inline constexpr size_t bank_tables = ecal_table + 1;

/// What an event's banks come to.
struct BankCensus {
  std::bitset<256> types;
  size_t payload_bytes = 0;

  bool has(BankType type) const { return types[static_cast<uint8_t>(type)]; }
};

/// A RawBank in two thirds of the room.
struct IndexedBank {
  const std::byte* payload;
  uint32_t bytes;
  // As in a BankHeader, so that one move copies all three.
  BankType type;
  uint8_t version;
  uint16_t source;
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
  /// Table after table, and each in order of source. No two of a table have the same.
  std::vector<IndexedBank> banks;
  std::array<uint32_t, bank_tables + 1> table_starts{};
  /// If the payloads lie in one piece of memory, that piece.
  Bytes extent;

  std::span<const IndexedBank> banks_of(size_t table) const {
    return std::span(banks).subspan(table_starts[table], table_starts[table + 1] - table_starts[table]);
  }
};

BankCensus census_of(const RawEvent& event);

/// The event must not be abridged.
BankIndex index_banks(const RawEvent& event);

/// The abridged event of a record's plain body. Throws Error with the cause if its banks do not fill it exactly.
RawEvent abridged_event(Bytes body, std::shared_ptr<const void> storage);

/// The same event, with all its banks in their list.
RawEvent unabridged(const RawEvent& event);

}  // namespace blau
