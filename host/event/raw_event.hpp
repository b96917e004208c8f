#pragma once

#include <algorithm>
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

inline bool is_truth(BankType type) { return type == BankType::true_particles || type == BankType::true_vertices; }

inline bool identifies_event(BankType type) { return type == BankType::odin || type == BankType::simulation; }

/// Blau's own, which no kernel sees: host/output/provenance.hpp.
inline constexpr BankType provenance_bank{251};

inline bool is_from_trigger(BankType type) {
  return type == BankType::decision_reports || type == BankType::routing_bits || type == BankType::selection_reports ||
         type == BankType::luminosity_summary || type == provenance_bank;
}

struct BankIndex;

/// One bunch crossing as the read-out gave it. Copies share the bytes.
struct RawEvent {
  /// All of them, in their order. In an abridged event only those that say which event it is: ODIN's and the
  /// simulation's. A run asks for such events, because it keeps few, and has no use for the lists of the rest.
  std::vector<RawBank> banks;
  /// Owns the bytes that the payloads point to.
  std::shared_ptr<const void> storage;
  /// If it is abridged, all its banks as a record stores them. See host/event/bank_index.hpp.
  std::span<const std::byte> abridged_from;
  /// An abridged event has one until it is packed.
  std::shared_ptr<const BankIndex> index;
};

inline bool has_bank(const RawEvent& event, BankType type) {
  return std::ranges::count(event.banks, type, &RawBank::type) > 0;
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
