#pragma once

#include "host/event/raw_event.hpp"

namespace blau {

/// Makes a RawEvent that owns copies of its payloads.
class EventBuilder {
public:
  void add(BankType type, uint8_t version, uint16_t source, std::span<const std::byte> payload);
  void add(BankType type, uint8_t version, uint16_t source, std::span<const uint32_t> words) {
    add(type, version, source, std::as_bytes(words));
  }
  void add(const RawBank& bank) { add(bank.type, bank.version, bank.source, bank.payload); }

  /// The event with all banks added so far. The builder is then empty.
  RawEvent finish();

private:
  std::vector<RawBank> banks_;
  std::vector<std::vector<std::byte>> payloads_;
};

}  // namespace blau
