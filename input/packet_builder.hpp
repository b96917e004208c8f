#pragma once

#include "host/event/raw_event.hpp"

namespace blau {

inline constexpr size_t max_packing_factor = 65535;

/// One multi-event packet (MEP) in the layout of Run 3, from which EventPacket reads the same banks in another order.
///
/// Every bank keeps its type, version and source ID, because the older decoders need their plain IDs. Those repeat
/// between detectors, and so then do the packet's: only a fragment's type tells its detector. ODIN's source is first,
/// and the rest ascend. Fragments start at multiples of 4 bytes. An event that has no bank from a source gets an empty
/// fragment of type 0.
///
/// Throws Error if there is no bank at all, or more of anything than the layout can count.
std::vector<std::byte> build_packet(std::span<const RawEvent> events);

}  // namespace blau
