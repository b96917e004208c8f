#pragma once

#include <bitset>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/event/bank_type.hpp"

namespace blau {

struct RawBank {
  BankType type;
  uint8_t version;
  uint16_t source;
  /// Without header or padding. It need not be aligned.
  std::span<const std::byte> payload;
};

/// What an event's banks come to.
struct BankCensus {
  std::bitset<256> types;
  size_t payload_bytes = 0;

  bool has(BankType type) const { return types[static_cast<uint8_t>(type)]; }
};

/// One bunch crossing as the read-out gave it: all its banks, in their order. Copies share the bytes.
struct RawEvent {
  std::vector<RawBank> banks;
  /// Owns the bytes that the payloads point to.
  std::shared_ptr<const void> storage;
  /// A reader that works on many threads takes it, to spare the one thread that sees every event a look at each bank.
  /// Whoever changes the banks must reset it.
  std::optional<BankCensus> census;
};

inline BankCensus census_of(const RawEvent& event) {
  if (event.census) return *event.census;
  BankCensus census;
  for (const RawBank& bank : event.banks) {
    census.types[static_cast<uint8_t>(bank.type)] = true;
    census.payload_bytes += bank.payload.size();
  }
  return census;
}

/// Where events come from: files, or the simulation.
class EventSource {
public:
  virtual ~EventSource() = default;

  /// The next event, or nothing at the end.
  virtual std::optional<RawEvent> next() = 0;

  /// The share of the input that has been read, if its length is known.
  virtual std::optional<double> progress() const = 0;

  /// A message for each part of the input that could not be read so far.
  virtual std::vector<std::string> damage() const = 0;
};

}  // namespace blau
