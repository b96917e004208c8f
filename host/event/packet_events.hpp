#pragma once

#include "host/event/packet.hpp"

namespace blau {

/// Abridged copies of the events at these places, which rise. They have no index.
std::vector<RawEvent> copy_events(const Packet& packet, std::span<const uint32_t> places);

}  // namespace blau
