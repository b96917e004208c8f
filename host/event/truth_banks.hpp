#pragma once

#include "host/event/event_builder.hpp"
#include "host/event/truth.hpp"

namespace blau {

/// The event's truth, in any of the layouts 0 to 3, or nothing if it has no bank of particles.
/// Throws Error if the banks are damaged.
std::optional<Truth> decode_truth(const RawEvent& event);

/// Adds the particles, in layout 2, and the vertices, each cut into as many banks as it needs.
void add_truth_banks(EventBuilder& event, const Truth& truth);

/// Adds a payload of truth that is already encoded, as banks with the source IDs 0, 1, 2 and so on.
void add_in_pieces(EventBuilder& event, BankType type, uint8_t version, std::span<const std::byte> payload);

}  // namespace blau
