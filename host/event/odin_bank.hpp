#pragma once

#include <array>

#include "device/event/odin.hpp"
#include "host/event/raw_event.hpp"

namespace blau {

/// Nothing unless it is a whole ODIN bank of a known version.
std::optional<Odin> read_odin(const RawBank& bank);

/// From the event's first ODIN bank. Nothing if it has none, or one that is too short or of an unknown version.
std::optional<Odin> find_odin(const RawEvent& event);

/// The payload of a bank of version 6 or 7. Each field is cut to the bits that the version has for it.
std::array<uint32_t, odin_words> encode_odin(uint32_t version, const Odin& odin);

/// Changes nothing else in the bank, and nothing at all in one that is unreadable.
void add_to_event_number(uint32_t version, std::span<std::byte> payload, uint64_t added);

}  // namespace blau
