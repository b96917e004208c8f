#pragma once

// Blau's own bank in a kept event, which says what decided on it. docs/output.md has its layout.

#include "host/event/raw_event.hpp"

namespace blau {

inline constexpr uint8_t provenance_version = 1;

/// The hashes under which an archive holds what the trigger ran with.
struct Provenance {
  uint64_t configuration = 0, weights = 0, geometry = 0;

  auto operator<=>(const Provenance&) const = default;
};

struct ProvenanceBank {
  Provenance provenance;
  /// The types of the banks that the trigger saw, and that the event's stream did not keep.
  std::vector<BankType> left_out;
};

std::vector<std::byte> encode_provenance(const Provenance& provenance, std::span<const BankType> left_out);

/// Nothing if the event has no such bank. It must not be abridged. Throws Error with the cause, as a clause that can
/// follow "because", if the bank is damaged or of an unknown version.
std::optional<ProvenanceBank> decode_provenance(const RawEvent& event);

}  // namespace blau
