#pragma once

#include "host/event/packet.hpp"
#include "input/input_file.hpp"

namespace blau {

/// Gives a packet's events one by one. Each keeps the packet's bytes alive.
class EventPacket {
public:
  EventPacket() = default;

  static EventPacket from_run3(const SharedBytes& packet) { return {Packet::from_run3(packet.bytes), packet.owner}; }
  static EventPacket from_prototype(const SharedBytes& packet) {
    return {Packet::from_prototype(packet.bytes), packet.owner};
  }

  std::optional<RawEvent> next() {
    if (rest_.events() == 0) {
      *this = {};
      return std::nullopt;
    }
    RawEvent event = rest_.first_event();
    event.storage = owner_;
    rest_.skip(1);
    return event;
  }

private:
  EventPacket(Packet packet, std::shared_ptr<const void> owner) : rest_(std::move(packet)), owner_(std::move(owner)) {}

  Packet rest_;
  std::shared_ptr<const void> owner_;
};

}  // namespace blau
