#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "packets.hpp"

namespace blau {

/// Tells from the numbers of their events which packets are missing, late or repeated.
class PacketOrder {
public:
  enum class Arrival : uint8_t { in_order, late, repeated };

  Arrival note(const RichPacket& packet);

  /// Those that were passed over, and have not come since.
  uint64_t lost_events() const { return lost_events_; }
  /// If they were as full as the others.
  uint64_t lost_packets() const;

private:
  /// The time stamp tells a packet from that of the same number in another burst.
  struct Seen {
    uint32_t first_event = ~0U, time_stamp = 0;
    bool operator==(const Seen&) const = default;
  };

  struct Gap {
    uint32_t first_event, events;
  };

  bool fill_gap(uint32_t first_event, uint32_t events);

  /// By the low bits of the first event's number.
  std::vector<Seen> seen_ = std::vector<Seen>(1 << 16);
  /// The latest last.
  std::deque<Gap> gaps_;
  uint32_t expected_ = 0;
  uint64_t packets_ = 0, events_ = 0, lost_events_ = 0;
};

}  // namespace blau
