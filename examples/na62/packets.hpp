#pragma once

// NA62's packets of events, and our packets of decisions. README.md has both layouts.

#include <optional>
#include <span>

#include "simulation.hpp"

namespace blau {

inline constexpr uint32_t event_number_mask = (1 << 24) - 1, max_events_in_packet = 255;
/// What fits in one frame of Ethernet.
inline constexpr size_t usual_packet_bytes = 1472;

struct RichPacket {
  uint32_t first_event = 0;
  /// Each event's words, from its time stamp on. They point into the packet.
  std::vector<std::span<const uint32_t>> events;

  uint32_t number_of(size_t event) const { return (first_event + event) & event_number_mask; }
  /// False if it is not a whole packet of the RICH.
  bool read(std::span<const uint32_t> words, size_t bytes);
};

/// An event's words, from its time stamp on.
std::vector<uint32_t> encode_fragment(const RichEvent& event, uint32_t time_stamp);

/// Packs as many of the fragments as fit, and at least one. It removes those from the span.
std::vector<uint32_t> encode_packet(std::span<const std::vector<uint32_t>>& fragments);
/// Gives the packet's events the numbers from this one on.
void renumber_packet(std::span<uint32_t> packet, uint32_t first_event);
uint32_t events_in(std::span<const uint32_t> packet);

/// All but the first mean that the event is accepted.
enum class Verdict : uint8_t { no_ring, ring, missed_deadline, unreadable };

struct RingDecision {
  uint32_t event;
  Verdict verdict;
  uint8_t rings = 0;
  uint16_t unused = 0;
  /// The first that was found.
  RichRing ring{};
};
static_assert(sizeof(RingDecision) == 20);

struct DecisionHeader {
  char magic[4] = {'B', 'R', 'N', 'G'};
  uint32_t version = 1;
};

}  // namespace blau
