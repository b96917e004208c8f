#pragma once

#include <chrono>
#include <cstdint>
#include <span>

namespace blau {

/// The clock by which Linux stamps a packet as it arrives.
using ArrivalClock = std::chrono::system_clock;

struct Datagram {
  /// They hold at least its bytes.
  std::span<const uint32_t> words;
  size_t bytes;
  ArrivalClock::time_point arrival;
};

/// Where packets come from, and where decisions go. A network card of another kind would stand behind this.
class Link {
public:
  virtual ~Link() = default;

  /// Those that have come. It waits no longer than `patience` for the first. They last through the next call,
  /// so that one thread can work on them while another receives.
  virtual std::span<const Datagram> receive(std::chrono::nanoseconds patience) = 0;
  /// Any thread may call it. False if the packet could not be sent.
  virtual bool send(std::span<const std::byte> packet) = 0;
};

}  // namespace blau
